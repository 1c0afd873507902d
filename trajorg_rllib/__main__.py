from trajorg_rllib.cli import main

main()
