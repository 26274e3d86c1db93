"""`python -m tf_opencl`."""

import sys

from tf_opencl.cli import main

sys.exit(main())
