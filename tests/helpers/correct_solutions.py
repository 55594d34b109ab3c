"""Correct solutions in many styles, as (exercise, body). Each must pass every check."""
# ruff: noqa: E501

CORRECT_SOLUTIONS = {
    "monolithic svm": ("svm_loss_vectorized", """
        num_train = X.shape[0]
        scores = X.dot(W)
        margins = np.maximum(0, scores - scores[range(num_train), y].reshape(-1, 1) + 1)
        margins[range(num_train), y] = 0
        mask = np.zeros(margins.shape)
        mask[margins > 0] = 1
        mask[range(num_train), y] -= mask.sum(1)
        return margins.sum() / num_train + 0.5 * reg * np.sum(W * W), X.T.dot(mask) / num_train + reg * W
    """),
    "svm with one-hot labels and >=": ("svm_loss_vectorized", """
        Y = np.eye(W.shape[1])[y]
        M = X @ W - (X @ W * Y).sum(1, keepdims=True) + 1
        A = (M >= 0) * (1 - Y)
        dW = np.einsum("nd,nc->dc", X, A - Y * A.sum(1, keepdims=True)) / len(y)
        return (A * M).sum() / len(y) + reg * np.linalg.norm(W) ** 2 / 2, dW + reg * W
    """),
    "svm with add.at": ("svm_loss_vectorized", """
        S = X @ W
        M = np.clip(S - np.take_along_axis(S, y[:, None], 1) + 1, 0, None)
        dW = X.T @ (M > 0)
        np.add.at(dW.T, y, -X * (M > 0).sum(1)[:, None])
        return M.sum(1).mean() - 1 + reg / 2 * (W**2).sum(), dW / len(X) + reg * W
    """),
    "svm with a loop over classes": ("svm_loss_vectorized", """
        S, loss, dW = X @ W, 0, reg * W.astype(float)
        for c in range(W.shape[1]):
            M = np.maximum(0, S[y == c] - S[y == c][:, [c]] + 1)
            M[:, c] = 0
            loss += M.sum() / len(y)
            dW += X[y == c].T @ (M > 0) / len(y)
            dW[:, c] -= X[y == c].T @ (M > 0).sum(1) / len(y)
        return loss + 0.5 * reg * (W * W).sum(), dW
    """),
    "svm with np.matrix": ("svm_loss_vectorized", """
        S = X @ W
        M = np.maximum(0, S - np.matrix(S[np.arange(len(y)), y]).T + 1)
        M[np.arange(len(y)), y] = 0
        G = np.matrix(M > 0, dtype=float)
        G[np.arange(len(y)), y] = -G.sum(axis=1).T
        return np.mean(M.sum(axis=1)) + 0.5 * reg * np.sum(W * W), X.T * G / len(y) + reg * W
    """),
    "svm with prints, accents and a helper": ("svm_loss_naive", """
        def cost(s, j, label):  # la marge, 边距
            return 0 if j == label else max(0, s[j] - s[label] + 1)
        loss, dW = 0, np.zeros(W.shape)
        for i in range(X.shape[0]):
            print("example", i)
            for j in range(W.shape[1]):
                if cost(X[i].dot(W), j, y[i]):
                    loss += cost(X[i].dot(W), j, y[i])
                    dW.T[[j, y[i]]] += [X[i], -X[i]]
        return loss / X.shape[0] + 0.5 * reg * np.sum(W * W), dW / X.shape[0] + reg * W
    """),
    "absolute imports": ("svm_loss_vectorized", """
        from cs231n.classifiers import objective
        parts = zip(objective.data_loss(hinge_from_scores, W, X, y), objective.l2_penalty(W))
        return [data + reg * penalty for data, penalty in parts]
    """),
    "hinge with where": ("hinge_from_scores", """
        is_true = np.arange(scores.shape[1]) == y[:, None]
        margins = np.where(is_true, 0, np.maximum(scores - scores[is_true][:, None] + 1, 0))
        return margins.sum(1), np.where(is_true, -np.count_nonzero(margins, axis=1)[:, None], margins > 0)
    """),
    "monolithic softmax": ("softmax_loss_vectorized", """
        S = X.dot(W)
        S -= S.max(axis=1)[:, np.newaxis]
        totals = np.exp(S).sum(axis=1)
        P = np.exp(S) / totals[:, np.newaxis]
        P[range(len(y)), list(y)] -= 1
        loss = np.mean(np.log(totals) - S[range(len(y)), list(y)])
        return loss + 0.5 * reg * np.sum(W * W), X.T.dot(P) / len(y) + reg * W
    """),
    "softmax with math": ("softmax_loss_naive", """
        import math
        loss, dW = 0.0, np.zeros(W.shape)
        for i in range(len(X)):
            s = [float(X[i] @ column) for column in W.T]
            total = max(s) + math.log(sum(math.exp(v - max(s)) for v in s))
            loss += (total - s[y[i]]) / len(X)
            dW += np.outer(X[i], [math.exp(v - total) - (c == y[i]) for c, v in enumerate(s)]) / len(X)
        return loss + reg * (W**2).sum() / 2, dW + reg * W
    """),
    "softmax through log_softmax": ("softmax_loss_naive", """
        loss, dW = (reg * len(X) * part for part in l2_penalty(W))
        for i in range(len(X)):
            log_p = log_softmax(X[i : i + 1] @ W)[0]
            loss -= log_p[y[i]]
            dW = dW + np.outer(X[i], np.exp(log_p) - np.eye(len(log_p))[y[i]])
        return loss / len(X), dW / len(X)
    """),
    "logaddexp": ("log_softmax", "return scores - np.logaddexp.reduce(scores, axis=1)[:, None]"),
    "scipy": ("l2_penalty", "import scipy.linalg\nreturn scipy.linalg.norm(W) ** 2 / 2, W"),
    "trace": ("l2_penalty", "return np.trace(W.T @ W) / 2, W.copy()"),
    "float32 throughout": ("data_loss", """
        losses, dscores = score_loss(np.float32(X @ W), y)
        return np.float32(losses.sum() / y.size), np.float32(dscores.T @ X).T / y.size
    """),
    "global random": ("train", """
        chosen = np.random.choice(X.shape[0], batch_size)
        loss, grad = self.loss(X[chosen, :], y[chosen], reg)
        history.append(loss)
        self.W = self.W + -learning_rate * grad
    """),
    "without replacement": ("train", """
        chosen = rng.permutation(len(y))[:batch_size]
        history.append(self.loss(X[chosen], y[chosen], reg)[0])
        self.W -= self.loss(X=X[chosen], y=y[chosen], reg=reg)[1] * learning_rate
    """),
    "epochs": ("train", """
        if not history or len(order) < batch_size:
            order = rng.permutation(len(X))
        chosen, order = order[:batch_size], order[batch_size:]
        loss, dW = self.loss(X[chosen], y[chosen], reg)
        self.W -= learning_rate * dW
        history += [np.float32(loss)]
    """),
    "ties to the last class": ("predict", "return np.argsort(X.dot(self.W), kind='stable')[:, -1]"),
    "softmax by transposing": ("softmax", "e = np.exp(scores.T - scores.T.max(0))\nreturn (e / e.sum(0)).T"),
    "predict by probabilities": ("digits_predict", "return softmax(forward(X, W, B)).argmax(-1)"),
    "boolean one-hot": ("one_hot", "return np.equal.outer(y, range(num_classes))"),
    "loss by one-hot": ("cross_entropy", "return -(one_hot(y, probs.shape[1]) * np.log(probs)).sum() / len(y)"),
    "step in place": ("train_step", """
        dz = softmax(x @ W + B)
        dz[y] -= 1
        W -= learning_rate * x[:, None] * dz
        B -= learning_rate * dz
        return W, B
    """),
    "gradients by rolling": ("image_gradients", """
        dx, dy = (np.roll(images, -1, axis) - np.roll(images, 1, axis) for axis in (2, 1))
        dx[:, :, [0, -1]] = dy[:, [0, -1]] = 0
        return dx, dy
    """),
    "gradients by mirroring": ("image_gradients", """
        p = np.pad(images, [(0, 0), (1, 1), (1, 1)], "reflect")
        return [p[:, 1:-1, 2:] - p[:, 1:-1, :-2], p[:, 2:, 1:-1] - p[:, :-2, 1:-1]]
    """),
    "orientations in degrees": ("orientation_bins", """
        return (np.degrees(np.arctan2(dy, dx)) % 180 // (180 / num_bins)).astype(np.uint8), np.hypot(dx, dy)
    """),
    "orientations by digitize": ("orientation_bins", """
        edges = np.linspace(0, np.pi, num_bins + 1)
        return np.digitize(np.arctan2(dy, dx) % np.pi, edges) - 1, np.linalg.norm([dx, dy], axis=0)
    """),
    "orientations by arctan": ("orientation_bins", """
        angles = np.nan_to_num(np.arctan(dy / dx)) % np.pi
        return np.int32(angles * num_bins / np.pi), (dx * dx + dy * dy) ** 0.5
    """),
    "histograms bin by bin": ("cell_histograms", """
        N, H, W = bins.shape
        masked = [np.where(bins == b, weights, 0) for b in range(num_bins)]
        return np.stack([m.reshape(N, H // cell, cell, W // cell, cell).sum((2, 4)) for m in masked], -1)
    """),
    "histograms with add.at": ("cell_histograms", """
        n, i, j = np.indices(bins.shape)
        sums = np.zeros((len(bins), bins.shape[1] // cell, bins.shape[2] // cell, num_bins), np.float32)
        np.add.at(sums, (n, i // cell, j // cell, bins), weights)
        return sums
    """),
    "colours by digitize and pooling": ("colour_histograms", """
        digits = np.digitize(images, np.linspace(0, 1, levels + 1)[1:-1])
        colours = digits @ levels ** np.arange(images.shape[3])[::-1]
        return average_pool(np.eye(levels ** images.shape[3])[colours], cell)
    """),
    "patches position by position": ("extract_patches", """
        N, H, W, _ = images.shape
        squares = [[images[:, i : i + size, j : j + size].reshape(N, -1) for j in range(0, W - size + 1, stride)] for i in range(0, H - size + 1, stride)]
        return np.array(squares).transpose(2, 0, 1, 3)
    """),
    "responses with clip": ("filter_responses", "return (patches.dot(filters) - threshold).clip(0)"),
    "pooling by strides": ("average_pool", """
        return sum(maps[:, i::cell, j::cell] for i in range(cell) for j in range(cell)) / cell**2
    """),
}  # fmt: skip
