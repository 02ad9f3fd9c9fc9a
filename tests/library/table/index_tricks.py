ROWS = """
np.r_[s, v, 0, [t, 1]], np.r_[0, v, 1.5], np.r_[:n, 7, t:s:3j], np.r_[M, row], np.r_[small, 1], np.r_[s]
np.r_["1", M, column], np.r_["0,2", u, u2], np.r_["1,2,0", u, u2, :3], np.r_["0,3,1", u, u2]
np.c_[u, M, :3], np.c_[s, t], np.c_[v], np.c_["0", u, u2], np.c_[T, T]
x = np.r_[v]; x[0] = s; v
np.r_[small, 300]
np.r_[M, v]
np.r_["x", v]
np.r_["r", v]  # refused
inner = np.s_[1:-1, ::n]; M[inner] *= s; M, v[np.s_[n]], T[np.index_exp[0] + np.index_exp[..., 1:]]
"""
