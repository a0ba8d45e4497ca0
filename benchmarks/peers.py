"""Other people's clusterers. Each takes standardised tokens and returns a label for each."""

import functools
import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
from river import cluster
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture

MOST = 15  # components that a batch peer may choose
warnings.filterwarnings("ignore", category=ConvergenceWarning)


def sklearn_bic(x, most=MOST):
    fits = [GaussianMixture(k, random_state=0).fit(x) for k in range(1, most + 1)]
    return min(fits, key=lambda fit: fit.bic(x)).predict(x)


def sklearn_dp(x):
    return BayesianGaussianMixture(n_components=MOST, max_iter=500, random_state=0).fit_predict(x)


def dbstream(x):
    model, rows = cluster.DBSTREAM(clustering_threshold=0.5), [dict(enumerate(token)) for token in x.tolist()]
    for n in np.random.default_rng(0).permutation(len(rows)):
        model.learn_one(rows[n])
    return np.array([model.predict_one(token) for token in rows])


@functools.cache
def has_r_package(name):
    check = ["Rscript", "-e", f"library({name})"]
    return bool(shutil.which("Rscript")) and not subprocess.run(check, capture_output=True).returncode


def in_r(package, code, **matrices):
    """Run R code on named matrices, and read the labels that it leaves in `found`."""
    with tempfile.TemporaryDirectory() as scratch:
        script = [f"suppressMessages(library({package}))", "set.seed(0)"]
        for name, matrix in matrices.items():
            np.savetxt(Path(scratch, name), matrix)
            script.append(f"{name} <- as.matrix(read.table('{name}'))")
        Path(scratch, "peer.R").write_text("\n".join([*script, code, "write(found, 'found', 1)"]))
        subprocess.run(["Rscript", "peer.R"], cwd=scratch, check=True, capture_output=True)
        return np.loadtxt(Path(scratch, "found"), int)


def mclust(x):
    return in_r("mclust", f"found <- Mclust(x, G = 1:{MOST}, verbose = FALSE)$classification", x=x)


def flexmix(x, design):
    """A mixture of regressions on the contexts in `design`, whose first column is ones, chosen by BIC."""
    code = f"""models <- lapply(seq_len(ncol(x)), function(j) FLXMRglm(as.formula(paste0("V", j, " ~ ."))))
    fits <- stepFlexmix(~ z - 1, data = as.data.frame(x), model = models, k = 1:{MOST},
        nrep = 1, verbose = FALSE)
    found <- clusters(getModel(fits, "BIC"))"""
    return in_r("flexmix", code, x=x, z=design)
