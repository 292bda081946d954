from cmqr.cli import main

main()
