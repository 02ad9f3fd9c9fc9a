"""Layers of neural networks, named as in `torch.nn.functional`.

Each is plain NumPy. It runs by itself, and enzpy compiles it as part of the function that calls it.
"""

from enzpy.nn.activations import gelu, log_softmax
from enzpy.nn.attention import scaled_dot_product_attention
from enzpy.nn.convolution import conv2d
from enzpy.nn.normalisation import batch_norm, layer_norm
from enzpy.nn.pooling import avg_pool2d, max_pool2d

__all__ = [
    "avg_pool2d",
    "batch_norm",
    "conv2d",
    "gelu",
    "layer_norm",
    "log_softmax",
    "max_pool2d",
    "scaled_dot_product_attention",
]
