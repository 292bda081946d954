from cmqr.commands.cli import main

main()
