ROWS = """
np.put(M, [0, -1, 5], u); M.T.put(j, [s, t]); np.put(v, n, s); np.put(w, i, empty); M, v, w
np.put(v, small, w, mode="wrap"); w.put(small, w, mode="clip"); v, w
np.put(v, [5], s)
np.put(np.broadcast_to(s, 3), 0, t)
np.put_along_axis(M, I[:, :2], N[:, 2:], 1); np.put_along_axis(N, I[:1], s, axis=0); M, N
np.put_along_axis(M, I, r, -1); M
np.put_along_axis(M, I + 1, s, 0)
np.put_along_axis(M, I, v, 0)
np.put_along_axis(M, j, s, None)  # refused
np.putmask(M, B, N); np.putmask(N.T, B, u); np.putmask(v, v > 0, s); np.putmask(w, b, []); M, N
np.putmask(M, b, s)
np.putmask(counts, b, v)
np.place(M, B, u); np.place(v, counts, [s, t]); np.place(w, w > 9, []); M, v, w
np.place(v, b, empty)
np.copyto(M, r); np.copyto(v, v[::-1]); np.copyto(w, s, where=b); np.copyto(small, 3); M, v, w
np.copyto(M, column, where=r > 0); np.copyto(counts, holes, "unsafe", b); M, counts
np.copyto(counts, s)
np.copyto(small, 300)
np.copyto(v, u)
M.flat[5], M.T.flat[-2], M.flat[::5], M.T.flat[I], v.flat[b], T[:, 1].flat[[1, 6]], z.flat[0]
sum(M.T.flat), len(M.flat), list(column.flat), M.flat[...], empty.flat[:]
x = v.flat[:]; x[0] = s; v
M.flat[n] = s; M.T.flat[1::3] = [s, t]; N.flat[i] = r; v.flat[b] = v; M, N, v
S.flat[:: len(S) + 1] += u; S.T.flat[1] *= s; S
M.flat = u; N.T.flat = M.flat; v.flat[:] = empty; M, N, v
S.flat[:] = S.T; np.put(v, j, v); S, v
M.flat[12]
M.flat[i + 10] = s; M
np.broadcast_to(s, 3).flat[0] = t; s
x = M.flat; x[0]  # refused
"""
