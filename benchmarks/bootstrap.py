"""The bootstrap test beside mclust's on the same tokens: time, statistics and false alarms.

uv run python -m benchmarks.bootstrap [speed|size|turkish ...]

Times are CPU seconds on one thread. It needs R with mclust (Debian: r-cran-mclust).
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from vowelstream.learner.offline import Gaussians, pooled_correction, ratio_test, select_by_bic
from vowelstream.simulation.papers import turkish
from vowelstream.streams.opening import open_source

REPLICATES = 199
LRT = """
took <- system.time(test <- mclustBootstrapLRT(x, "VVV", nboot = {replicates}, maxG = {most}))
cat(took[1] + took[2], test$obs, test$p.value, apply(test$boot, 2, quantile, 0.95), "\\n")
"""


def in_r(samples, program):
    """The numbers that `program` prints for each sample `x`."""
    with tempfile.TemporaryDirectory() as folder:
        for number, points in enumerate(samples):
            np.savetxt(Path(folder) / f"{number:04}.txt", points)
        script = f"""suppressMessages(library(mclust)); set.seed(1)
        for (file in sort(list.files())) {{ x <- as.matrix(read.table(file)); {program} }}"""
        printed = subprocess.run(["Rscript", "-e", script], cwd=folder, capture_output=True, check=True)
    return [np.array(line.split(), float) for line in printed.stdout.splitlines()]


def tests(points, most, **options):
    began = time.process_time()
    made = [ratio_test(points, size, replicates=REPLICATES, **options) for size in range(1, most + 1)]
    return time.process_time() - began, made


def speed():
    small, large = (open_source("inuktitut").sample(0).tokens(0, count) for count in (239, 2500))
    cases = {
        "Inuktitut, 239 raw tokens": (small.features.to_numpy(), 4),
        "Inuktitut, 239 corrected tokens": (pooled_correction(small.features, small.context).corrected, 3),
        "Inuktitut, 2,500 raw tokens": (large.features.to_numpy(), 4),
        "Turkish, 2,500 tokens": (turkish.draw(0, "uniform", 0, 0, 2500)[1], 4),
    }
    ratio_test(small.features, 1, replicates=1)
    for name, (points, most) in cases.items():
        (theirs,) = in_r([points], LRT.format(replicates=REPLICATES, most=most))
        print(f"{name}: tests of 1 to {most} components, {REPLICATES} replicates each")
        show("mclust", theirs[0], theirs[0], *theirs[1:].reshape(3, most))
        for label, warm in (("ours, same work", True), ("ours, default", False)):
            took, made = tests(points, most, warm_start=warm)
            columns = [(test.statistic, test.p_value, np.quantile(test.replicates, 0.95)) for test in made]
            show(label, took, theirs[0], *np.transpose(columns))


def show(label, took, peer, statistics, p_values, critical):
    def row(values, decimals):
        return " ".join(f"{value:.{decimals}f}" for value in values)

    print(
        f"  {label:16} {took:6.2f} s {peer / took:5.1f}x   statistic {row(statistics, 1)}   "
        f"p {row(p_values, 3)}   95% of replicates under {row(critical, 1)}"
    )


def size(samples=200):
    """A test at the 5% level should reject the true number of components 5% of the time."""
    truth = Gaussians([0.5, 0.5], [[0, 0], [4, 0]], [np.eye(2)] * 2)
    drawn = [truth.sample(239, np.random.default_rng(seed))[0] for seed in range(samples)]
    p_values = {"mclust": [row[4] for row in in_r(drawn, LRT.format(replicates=39, most=2))]}
    for label, warm in (("ours, warm start", True), ("ours, default", False)):
        made = [ratio_test(x, 2, replicates=39, warm_start=warm, seed=n) for n, x in enumerate(drawn)]
        p_values[label] = [test.p_value for test in made if test]
    print(f"Two true components rejected at the 5% level, in {samples} samples of 239 tokens")
    for label, values in p_values.items():
        print(f"  {label:16} {np.mean(np.array(values) <= 0.05):.1%}")


def turkish_success():
    program = 'fit <- Mclust(x, G = 1:6, verbose = FALSE); cat(fit$parameters$pro, "\\n")'
    print("Turkish speakers, of 27, that pass the papers' success rule on one run")
    for frequencies in turkish.COUNTS:
        drawn = [turkish.draw(0, frequencies, speaker, 0, 2500)[1] for speaker in range(27)]
        theirs = sum(map(turkish.succeeds, in_r(drawn, program)))
        ours = sum(turkish.succeeds(select_by_bic(x, 6).best.gaussians.weights) for x in drawn)
        print(f"  {frequencies:10} Mclust with its 14 covariance families {theirs}, ours {ours}")


if __name__ == "__main__":
    parts = {"speed": speed, "size": size, "turkish": turkish_success}
    for part in sys.argv[1:] or parts:
        parts[part]()
