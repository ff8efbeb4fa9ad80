from ralph_init.cli import main

main()
