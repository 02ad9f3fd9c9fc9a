"""Neural networks in float32, from the layers of `enzpy.nn`."""

from bench.networks import batch_norm, vgg, vit

NETWORKS = (*batch_norm.NETWORKS, vit.NETWORK, *vgg.NETWORKS)
