import sys

from human_intervention_mcp.cli import main

sys.exit(main())
