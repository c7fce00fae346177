from armscout.cli import main

main()
