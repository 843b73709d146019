from minichat.cli.main import main

raise SystemExit(main())
