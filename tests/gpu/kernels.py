"""A kernel for each feature that those of the benchmark lack."""

import math

from numba import cuda, float64


@cuda.jit
def range_stride(x, w):
    for i in range(cuda.grid(1), x.shape[0], cuda.gridsize(1)):
        x[i] = math.tanh(x[i]) * w[0] + w[1] ** 2


@cuda.jit
def while_stride(x, out):
    i = cuda.threadIdx.x + cuda.blockIdx.x * cuda.blockDim.x
    while i < x.size:
        out[i] *= math.sin(x[i]) * x[-1]
        i += cuda.blockDim.x * cuda.gridDim.x


@cuda.jit(device=True)
def _polar(x, y):
    return math.hypot(x, y), math.atan2(y, x)


@cuda.jit(device=True)
def _scale_row(row, by):
    for k in range(len(row)):
        if row[k] < 0.7:
            return
        row[k] *= by


@cuda.jit
def device_functions(points, rows):
    i = cuda.grid(1)
    if i >= len(points):
        return
    radius, angle = _polar(points[i, 0], points[i, 1])
    _scale_row(rows[i], radius * angle)


@cuda.jit
def local_arrays(x, order, out):
    i = cuda.grid(1)
    cells = cuda.local.array(6, x.dtype)
    for k in range(6):
        cells[k] = x[i] + k
    for k in range(len(order)):
        cells[order[k]] *= math.log(1 + cells[(order[k] + i) % 6])
    out[i] = cells[i % 6] * cells[0]


@cuda.jit
def dynamic_shared(x, out):
    ring = cuda.shared.array(0, float64)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    ring[t] = x[i]
    cuda.syncthreads()
    out[i] = ring[(t + 1) % cuda.blockDim.x] * ring[t]


@cuda.jit
def tree_product(x, out):
    """Unlike a sum, it needs what each level overwrites."""
    partial = cuda.shared.array(4, x.dtype)
    t = cuda.threadIdx.x
    partial[t] = x[cuda.grid(1)]
    cuda.syncthreads()
    half = cuda.blockDim.x // 2
    while half > 0:
        if t < half:
            partial[t] *= partial[t + half]
        cuda.syncthreads()
        half //= 2
    if t == 0:
        out[cuda.blockIdx.x] = partial[0]


@cuda.jit
def early_return(a, x, out):
    """The threads that leave must still help to sum the derivative by `a`."""
    i = cuda.grid(1)
    if i >= x.size:
        return
    if x[i] < 0.8:
        out[i] = a * a
        return
    out[i] = math.sqrt(x[i] * a)


@cuda.jit
def histogram(x, bins, totals):
    i = cuda.grid(1)
    if i < x.size:
        cuda.atomic.add(totals, (bins[i], 0), x[i] * x[i])
        cuda.atomic.sub(totals, (bins[i], 1), x[i] * x[0])


@cuda.jit
def ticket(x, counter, out):
    """A ticket that was drawn again, in the reverse sweep, would be another."""
    mine = cuda.atomic.add(counter, 0, 1)
    if mine < x.size:
        out[mine] = x[mine] * x[mine] * out[mine]


@cuda.jit
def work_queue(x, counter, out):
    """Nothing can tell beforehand how many jobs a thread will get."""
    job = cuda.atomic.add(counter, 0, 1)
    while job < x.size:
        out[job] = x[job] * x[job] * out[job]
        job = cuda.atomic.add(counter, 0, 1)


@cuda.jit
def same_store(x, out):
    """Each seed must count once, however many threads stored there."""
    i = cuda.grid(1)
    out[i // 2] = x[i // 2] * x[-1]
    out[-1] = x[0] * x[1]


@cuda.jit
def three_axes(u, scale, out):
    i, j, k = cuda.grid(3)
    if i < u.shape[0] and j < u.shape[1] and k < u.shape[2]:
        out[i, j, k] = u[i, j, k] * u[i, j, k - 1] * scale[j]


@cuda.jit
def in_place(x, steps):
    """The trip counts depend on memory that the kernel itself overwrites."""
    i = cuda.grid(1)
    if i < x.size:
        for _ in range(steps[i]):
            x[i] = math.cos(x[i]) * x[i]
        while x[i] < 3:
            x[i] = x[i] ** 2 + 1


@cuda.jit
def row_products(x, out):
    """The inner loop's length goes on a tape, and steers barriers in the reverse sweep."""
    cells, me = cuda.shared.array(4, float64), cuda.threadIdx.x
    for row in range(cuda.blockIdx.x, x.shape[0], cuda.gridDim.x):
        cells[me] = x[row, me]
        cuda.syncthreads()
        half = cuda.blockDim.x // 2
        while half > 0:
            if me < half:
                cells[me] *= cells[me + half]
            cuda.syncthreads()
            half //= 2
        if me == 0:
            out[row] = cells[0]


@cuda.jit
def read_back(x, w, y):
    i = cuda.grid(1)
    w[0] = x[0] ** 2
    y[i] = w[i % 2] + w[0]


@cuda.jit
def product_of(left, right, out):
    i = cuda.grid(1)
    out[i] = left[i] * right[i]
