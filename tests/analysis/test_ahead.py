import subprocess
import sys

SCRIPT = """
from rheotrap.analysis import ahead, warm_up
from rheotrap.analysis.bayes import likelihood
from rheotrap.analysis.drive import basis, regression
from rheotrap.analysis.summary import edges, lines

kernels = likelihood._axis_cost, ahead.limits, edges._walls, lines._regress
ahead.compile_late_kernels()
print(*[len(kernel.signatures) for kernel in kernels])
warm_up()
print(*[len(kernel.signatures) for kernel in (*kernels, basis.lagged, regression._bridge)])
"""


def test_what_is_compiled_ahead_is_what_a_fit_needs():
    ran = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True)
    assert ran.stdout.splitlines() == ["1 1 1 1", "1 1 1 1 1 1"]
