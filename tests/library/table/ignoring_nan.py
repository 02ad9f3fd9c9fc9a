ROWS = """
np.nansum(holes), np.nansum(Holes, 1, keepdims=True), np.nansum(small), np.nansum(empty)
np.nanprod(Holes, axis=0), np.nansum(Holes, where=B, initial=s), np.nansum(Holes, 0, None, r)
np.nancumsum(Holes), np.nancumprod(Holes, 1), np.nancumsum(counts, dtype=float)
np.nanmean(holes), np.nanmean(Holes, 1, where=B), np.nanmean(holes[1:2]), np.nanmean(I, 0)
np.nanvar(holes), np.nanstd(Holes, 1, ddof=1), np.nanvar(Holes, 1, ddof=n), np.nanstd(counts)
np.nanvar(Holes, 0, out=r), np.nanstd(Holes, (0, 1), keepdims=True, correction=1)
np.nanmax(Holes), np.nanmin(Holes, 1), np.nanmax(holes[1:2]), np.nanmin(small)
np.nanmax(Holes, 0, initial=s, where=B), np.nanmin([s, np.nan, s], keepdims=True)
np.nanmax(empty)
np.nanargmax(holes), np.nanargmin(Holes, 1), np.nanargmax(Holes, 0, keepdims=True)
np.nanargmin(Holes[:, 1:2], 1)
np.nansum(holes, order="C")  # refused
"""
