"""``python -m rueless``."""

from rueless.cli.main import main

raise SystemExit(main())
