# make bench SPANS=100M BENCH_OPTIONS='--json results.json resident'
.PHONY: bench
bench:
	@PG_CONFIG=$(PG_CONFIG) scripts/bench $(if $(SPANS),--spans $(SPANS)) $(BENCH_OPTIONS)
