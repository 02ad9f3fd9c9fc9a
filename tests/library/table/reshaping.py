_SOURCES = [
    "M",
    "M.T",
    "M[1:]",
    "M[:, 1:]",
    "M[:, ::2]",
    "M[::2]",
    "T[1]",
    "T[:, 1]",
    "M[::-1]",
    "v[::2]",
]
_MAYBE_VIEWS = ["{}.reshape(-1)", "{}.ravel()", "np.ascontiguousarray({})"]

# Each works on a private copy in C order, and writes through both names.
ROWS = "\n".join(
    f"M = M.copy(); T = T.copy(); v = v.copy(); x = {source}; y = {result.format('x')}; "
    "y[-1] = s; x[0] *= t; x, y"
    for source in _SOURCES
    for result in _MAYBE_VIEWS
)
ROWS += """
M.reshape(4, 3), M.reshape((2, -1, 2)), np.reshape(T, -1), T.reshape([n, -1]), v.reshape(-1, 1), one.reshape(()), z.reshape(1, 1)
M.T.reshape(2, 6), T[:, 1:].reshape(-1, 4), T[..., ::2].reshape(3, -1), M.reshape(N.T.shape), np.reshape([s, t], (2, 1)), np.reshape(s, 1)
M.reshape(2, 6, order="F"), np.reshape(T, (4, -1), "F"), M.ravel("F"), T.flatten("F"), np.ravel(T.T), M.flatten(), np.ravel(s), v.ravel("K")
empty.reshape(0, 3), empty.reshape(-1, 3), M[:0].reshape(-1), M[:0].T.ravel(), M.reshape(n, n, -1), M.reshape(3, 4), M.reshape(np.array([6, 2]))
M.reshape(n, 6), M.reshape(n, n, 3), M.reshape(n + 1, -2)
M.reshape(n, n - 3)  # refused
M.reshape(5, -1)
M.reshape(5, 2)
M.reshape(-1, -1)
empty.reshape(0, -1)
M.reshape(2**62, 2**62, 3)
M.ravel("K")  # refused
x = r.reshape(2, 2); x[0, 1] = s; y = M.reshape(len(M), 2, 2); y[1] *= t; r[0] = t; x, r, M
x = M.T.copy().T.reshape(3, -1); y = x.ravel(); y[0] = s; x  # refused
x = M.flatten(); x[0] = s; M[1] = t; x, M
x = M.T.reshape(2, 2, len(M)); x[1] = s; M
x = (M * 2).T; y = x.ravel("F"); y[0] = s; x
x = np.asfortranarray(M); x[0] = s; N = np.asarray(N, order="C"); N[1] = t; M, x, N
x = np.broadcast_to(r, (3, 4)).reshape(-1); x[0] = s; x, r  # refused
M.T, T.T, v.T, z.T, T.transpose(1, 0, 2), T.transpose((2, 0, -2)), T.transpose(), np.transpose(T, [0, 2, 1]), np.permute_dims(M, (1, 0))
T.swapaxes(0, -1), np.swapaxes(M, 1, 1), T.mT, np.matrix_transpose(T), np.linalg.matrix_transpose(M), np.moveaxis(T, 0, -1), np.moveaxis(T, (0, 1), (2, 0))
T.transpose(0, 1)
T.transpose(0, 1, 1)
v.mT
np.moveaxis(T, (0, 1), 2)
np.expand_dims(v, 0), np.expand_dims(M, (0, -1)), np.expand_dims(s, 0), np.squeeze(column), row.squeeze(0), one.squeeze(), T[:1, :, None].squeeze()
np.squeeze(M, 0)
np.expand_dims(v, 2)
np.broadcast_to(r, (3, 4)), np.broadcast_to(column, T.shape), np.broadcast_to(s, n), np.broadcast_to(one, (0,)), np.broadcast_to(row, (n, 4)).sum(0)
np.broadcast_to(v, (5, 2))
np.broadcast_to(row, 4)
M.T[0] = u; np.moveaxis(T, 0, 2)[1] = K; np.expand_dims(v, 0)[0, 1] = s; column.squeeze()[1] = t; M, T, v, column
"""
