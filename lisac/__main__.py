from lisac.cli.app import main

main()
