from odin_hub.cli import main

raise SystemExit(main())
