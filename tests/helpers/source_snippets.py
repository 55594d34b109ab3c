"""Fragments of student code that the tests of checks and of the autograder share."""
# ruff: noqa: E501

L2_PENALTY_BODY = "return 0.5 * float(np.vdot(W, W)), W"
LOSS_WRAPPER_BODY = """
loss, dW = data_loss({}_from_scores, W, X, y)
penalty, dpenalty = l2_penalty(W)
return loss + reg * penalty, dW + reg * dpenalty"""
ONE_HOT_CELL = "def one_hot(y, n):\n    return eye(n)[y]"
SOFTMAX_HEADER = 'def softmax(scores):\n    """Probabilities."""\n'
SOFTMAX_BODY = "    e = np.exp(scores - scores.max({0}, keepdims=True))\n    return e / e.sum({0}, keepdims=True)"
CORRECT_SOFTMAX = SOFTMAX_HEADER + SOFTMAX_BODY.format(-1)
WRONG_SOFTMAX = SOFTMAX_HEADER + "    return scores / 2"
# The cells above the function, and an expression for the axis that then equals -1.
AXIS_SETUPS = [
    (["opts = {}", 'opts["axis"] = -1'], 'opts["axis"]'),
    (["SIGN = 1\nSIGN *= -1"], "SIGN"),
    (["SIGN = 1", "SIGN = -SIGN"], "SIGN"),
    (["opts = {'axis': 0}", "opts.update(axis=-1)\nprint(opts)"], "opts['axis']"),
    (["axes = []", "axes.append(-1)"], "axes[0]"),
    (["table = {}\nfor i in range(3):\n    table[i] = -i"], "table[1]"),
    (["n = 3\nwhile n >= 0:\n    n -= 1"], "n"),
    (["for i in range(2):\n    last = -i"], "last"),
    (["A = 1\nAXIS = -A\nA = 0"], "AXIS"),
    (["items = [1]\nAXIS = -len(items)\nitems.append(2)"], "AXIS + len(items) - 2"),
    (["AXIS = 0\nif True:\n    AXIS = -1"], "AXIS"),
    (["M = np.zeros((2, 2), int)\nnp.fill_diagonal(M, -1)"], "M[0, 0]"),
    (["opts = {}\nalias = opts", "alias['axis'] = -1"], "opts['axis']"),
    (["opts = {}\ndef fill():\n    opts['axis'] = -1", "fill()"], "opts['axis']"),
    (["def configure():\n    global AXIS\n    AXIS = -1", "configure()"], "AXIS"),
    (["class Config:\n    axis = 0", "Config.axis = -1"], "Config.axis"),
    (["KEY = object()\nopts = {}\nopts[KEY] = -1"], "opts[KEY]"),
    (["k = 1\naxes = [-k for _ in range(2)]\nk = 5"], "axes[0]"),
    (["axes = [-1, 0]\nunused = axes.pop()"], "axes[-1]"),
]
