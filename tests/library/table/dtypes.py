ROWS = """
np.ones(1, np.result_type(v, s)), np.ones(1, np.result_type(small, n, "int16", b[0]))
np.ones(1, np.promote_types(small.dtype, np.float32)), np.result_type(s, n) == np.float64
np.issubdtype(v.dtype, np.floating), np.issubdtype(i.dtype, np.inexact), np.issubdtype(int, np.number)
np.can_cast(v, np.float32), np.can_cast(i.dtype, small.dtype, casting="same_kind")
np.isdtype(v.dtype, "real floating"), np.isdtype(b.dtype, ("integral", np.float32))
np.promote_types("number", float)
np.astype(i, float), np.astype(v, np.float64), np.astype(counts, bool)
np.astype(v, v.dtype, copy=False)[0] = s; np.astype(w, w.dtype)[0] = s; v, w
np.astype([s], int)
"""
