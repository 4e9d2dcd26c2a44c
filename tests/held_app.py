"""`bccore app`, whose runs a test can hold halfway, however fast the machine is.

While the file named by HOLD_FILE exists, every fit but logistic regression's waits.
"""

import os
import time
from pathlib import Path

from bccore.cli.main import main
from bccore.models.training import Trainer

HOLD, fit = Path(os.environ["HOLD_FILE"]), Trainer.fit


def held_fit(trainer, learner, keep_scorer=True):
    while learner != "logistic" and HOLD.exists():
        time.sleep(0.05)
    return fit(trainer, learner, keep_scorer)


Trainer.fit = held_fit
main()
