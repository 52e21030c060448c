"""Answer questions about a Bayesian network, exactly.

python3 run_BN.py data/fraud.bif -q Fraud -e FP=true IP=false CRP=true
"""

import os
import sys

lazy from NetworkCommand import main as main

if __name__ == "__main__":
    sys.path.insert(1, os.path.join(os.path.dirname(os.path.realpath(__file__)), "extensions"))
    main()
