ROWS = """
M[1:, ::-2]
M[i[:2], 1:]
T[:, i, j]
T[[0, 1], :, [1, 2]]
M[B]
M[B] = v[0]; M
M[i, j] += r; M
v[counts + 3]
v[True]  # refused
"""
