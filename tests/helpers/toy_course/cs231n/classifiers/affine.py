"""Results that are not one array."""


def affine_forward(x, w, b):
    """The output, and a cache of anything that you like."""
    ### BEGIN SOLUTION
    return x @ w + b, (x, w, "what the master keeps")
    ### END SOLUTION


def affine_backward(dout, x, w):
    """The gradients, under "x", "w" and "b"."""
    ### BEGIN SOLUTION
    return {"x": dout @ w.T, "w": x.T @ dout, "b": dout.sum(axis=0)}
    ### END SOLUTION
