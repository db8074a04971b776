import sys

from mlsopt.cli import main

sys.exit(main())
