"""A wrong call raises the same error whether NumPy or enzpy runs it."""

import numpy as np
import pytest

import enzpy
from enzpy import nn

attention = nn.scaled_dot_product_attention

WRONG = {
    "`running_mean` has the shape": lambda x: nn.batch_norm(x, np.zeros(1), np.ones(3)),
    "`weight` has the shape": lambda x: nn.batch_norm(x, None, None, np.ones(4), training=True),
    "both running statistics": lambda x: nn.batch_norm(x, np.zeros(3), None),
    "statistics are needed": lambda x: nn.batch_norm(x, None, None),
    "more than one value": lambda x: nn.batch_norm(x[:1, :, 0, 0], None, None, training=True),
    "must end with": lambda x: nn.layer_norm(x, (3, 4)),
    "`bias` has the shape": lambda x: nn.layer_norm(x, 4, None, np.ones(1)),
    "4 dimensions": lambda x: nn.conv2d(x[0], np.ones((1, 3, 1, 1))),
    "groups` channels": lambda x: nn.conv2d(x, np.ones((1, 2, 1, 1))),
    "divide the number": lambda x: nn.conv2d(x, np.ones((2, 1, 1, 1)), groups=3),
    "for each filter": lambda x: nn.conv2d(x, np.ones((2, 3, 1, 1)), np.ones(1)),
    "larger than the padded": lambda x: nn.conv2d(x, np.ones((2, 3, 3, 3)), dilation=2),
    "`stride` must be at least 1": lambda x: nn.avg_pool2d(x, 2, 0),
    "a pair of them": lambda x: nn.avg_pool2d(x, (1, 1, 1)),
    "at most half": lambda x: nn.max_pool2d(x, 2, padding=2),
    "not a string": lambda x: nn.conv2d(x, np.ones((2, 3, 1, 1)), padding="same"),
    "must name an axis": lambda x: nn.log_softmax(x, None),
    "'none' or 'tanh'": lambda x: nn.gelu(x, "sigmoid"),
    "differ in width": lambda x: attention(x, x[..., :1], x),
    "differ in length": lambda x: attention(x, x, x[..., :1, :]),
}


@pytest.mark.parametrize("message", WRONG)
def test_a_wrong_call_says_what_is_wrong(message):
    x = np.ones((2, 3, 4, 4))
    with pytest.raises(ValueError, match=message):
        WRONG[message](x)
    with pytest.raises(ValueError, match=message):
        enzpy.jvp(WRONG[message], (x,), (x,))


def test_a_mask_of_integers_is_not_taken_for_a_bias():
    x = np.ones((2, 2))
    with pytest.raises(TypeError, match="bools or floats"):
        attention(x, x, x, np.eye(2, dtype=int))
