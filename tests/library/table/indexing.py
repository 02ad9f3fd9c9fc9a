ROWS = """
alias = M.view(); alias[0] *= 2; M
M[1:, ::-2], M[-1], M[:, n], M[n:0:-1, -n:], v[10:], v[-10:2], v[::n], v[3:1], v[n - 9 :: -1], v[1:-1][1:]
T[..., 1], T[0, ..., None], T[None, :, None, 1], T[...], T[1, 2, 3, ...], z[()], z[...], z[None], M[()]
v[1 : len(v) - 1], v[: len(v) - 2], one[: len(one) - 2], empty[: len(empty) - 1], one[2:], empty[1:-1], empty[::-1]
v[2:][:-1], v[:-7][1:], v[::-1][1:][::2], one[3:][::-1], M[1:][:, 1:][-1], v[slice(1, None)], M[(slice(n), 0)]
v[np.int8(1) : counts[2]], v[np.array(1)], M[np.array(1), 1:], v[True:], v[:: -(2**63)], v[: 2**63 - 1]
v[::0]
v[5]
M[0, 0, 0]
M[..., 0, ...]
M[:, -5]
v[1.0]  # refused
v[True]  # refused
M[i[:2], 1:], M[i], M[:, j], M[i, j], M[I], M[I, j], M[i[:, None], j], v[I], v[small[:2]], M[[0, -1]]
T[:, i, j], T[[0, 1], :, [1, 2]], T[0, :, j], T[:, 0, j], T[1, i], T[..., j], T[[1], ..., j], T[[0], i, 1]
T[:, i, None, j], T[None, [0, 1], 1], T[[0, 1], None, 1], T[:, i, ..., j], T[::-1, I, 1:], T[None, 0, :, j]
v[[]], M[[], 1], M[:, []], v[counts[:0]], v[[[0], [n]]], v[range(1, 4)], M[(0, 1), (n, 3)], M[[0, 1],]
M[B], v[b], M[B[:, 0]], M[:, B[0]], T[:, B], T[..., B[0]], v[v > 0], v[[True, False, True, False, False]]
M[B[:, 0], B[1]], M[B[:, 0], [0, 3]], T[1, B], T[[0, 1], B[:, 0]], M[B[:, 0], None], M[M > 9], empty[empty > 0]
T[T[..., 0] > 0], T[T[..., 0] > 0, 1:], T[:, B[:, 0], 0], M[B & ~B, None], M[:, B[0] & False]
x = M[i]; x[0] = s; y = M[np.array(1)]; y += t; e = M[np.where(s > 0, 0, 1)]; e *= s; M[np.array(2)] += s; x, y, e, M
v[counts + 3]
v[counts - 6]
v[w]
M[i, j[:3]]
M[b]
M[:, B]
M[B.T]
empty[[0]]
M[1:, ::2] = s; M[0] = r; M[:, -1] = u; M[..., 1] = [1, t, n]; M
T[:, None] = M; T[0, 1:] = row; T[1, :, :2] = column; T[..., 0] = one; T
v[:] = w[None, None]; z[...] = s; M[0, 0, ...] = t; empty[:] = one; v, z, M
counts[1:] = v[1:] * 3; b[:2] = counts[:2]; v[:] = b; small[0] = s; small[1:3] = [s, 9.5]; counts, b, small
v[1:] = v[:-1]; w[:-1] = w[1:]; p[::-1] = p; S[:] = S.T; M[:, 0] = M[0, 1:]; M[:] = M[1] + M; v, w, p, S, M
v[:2] = v[1], v[0]; w[0], w[1:] = w[4], w[:4]; S[[0, 1]] = S[[1, 0]]; M[0], M[1] = M[1], M[0]; v, w, S, M
v[1:] += v[:-1]; w[::-1] *= w; S -= S.T; M /= M[1]; p -= p[0]; N[:, 1:] += N[:, :1]; v, w, S, M, p, N
v[:] = u
v[:2] = M[:2, :2]
v[:] = [1, 2]
v[:1] = [[s, t]]
small[:] = 300
small[:2] = [1, 300]
M[B] = v[0]; v[b] = u; w[w < 0] = 0; N[B[:, 0]] = r; T[:, B] = s; P[:, B[0]] = column; M, v, w, N, T, P
M[B] = N[B]; v[b] = one; w[b] *= t; P[P > 1] -= s; T[T[..., 0] > 0] = t; N[B[:, 0]] = z; M, v, w, P, T, N
b[b] = False; B[B[:, 0]] = B[0]; counts[counts > 1] = s; v[v > 9] = empty; b, B, counts, v
v[b] = w
v[B[0]] = s
v[b] = u[None]
M[i, j] = r; N[i] = s; v[j] = v[:4]; T[:, i, j] = K.T; U[[0, 1], :, [1, 2]] = r; P[:, j] = column; M, N, v, T, U, P
M[i, j] += r; v[[0, 0, 1]] *= u; N[I[0]] -= 1; T[0, :, j] += u; M, v, N, T
counts[counts] = small; j[j] += 1; v[[]] = s; w[range(2)] = [s, t]; p[j] = r[None]; counts, j, v, w, p
v[counts + 3] = s
v[j] = u
x = np.broadcast_to(v, (2, 5)); x[0, b] = s; v
x = M[1]; x[1:] = s; y = M[:, None][::-1]; y[0] *= t; M, x, y
x = M[0, 0]; y = M[0, 0, ...]; M[0, 0] = s; x, y
M.item(5), M.item(1, -1), M.item((n, 0)), one.item(), z.item(), counts.item(2), b.item(0), M.T.item(1)
v.item()
M.shape, M.size, M.ndim, M.itemsize, M.nbytes, np.shape([s, t]), np.size(T, 1), np.ndim(s), len(M), v[0].shape
M.dtype == N.dtype, np.isscalar(s), np.isscalar(z), np.isscalar(v[0]), v[0].ndim, v[0].size, v[0][None]
"""
