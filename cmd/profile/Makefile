include ../../mk/program.mk
