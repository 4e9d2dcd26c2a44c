from bccore.cli.main import run

run()
