import sys

from adbgate_cli.main import main

sys.exit(main())
