"""Evaluate, cross-validate, rank features, audit proxies, learn models and classify text.

python3 run_experiments.py cv -r data/adult.csv --folds 10
"""

import os
import sys

lazy from TableCommands import main as main

if __name__ == "__main__":
    sys.path.insert(1, os.path.join(os.path.dirname(os.path.realpath(__file__)), "extensions"))
    main()
