package store_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/surehook/surehook/internal/store"
	"github.com/surehook/surehook/internal/testbed"
)

// A server that keeps up has next to nothing unfinished, so its statistics say that walking
// that index is free. Under load it is not: every outcome would read the whole backlog.
func TestPostgresFindsDeliveriesByKey(t *testing.T) {
	t.Parallel()
	config := testbed.Postgres(t)
	testbed.Start(t, config).Stop()
	conn, err := pgx.Connect(t.Context(), config.Database)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	run := func(query string) (lines string) {
		results, err := conn.PgConn().Exec(t.Context(), query).ReadAll()
		if err != nil {
			t.Fatalf("%s: %v", query, err)
		}
		for _, result := range results {
			for _, row := range result.Rows {
				lines += string(row[0]) + "\n"
			}
		}
		return lines
	}
	run(`INSERT INTO deliveries (event, endpoint, started, status) SELECT n, 1, 0, 'COMPLETED' FROM generate_series(1, 20000) n;
		ANALYZE deliveries; SET plan_cache_mode = force_generic_plan`)

	// A statement may look into that index only for one line's head or tail.
	scans := regexp.MustCompile(`(Seq Scan on deliveries|deliveries_unfinished).*\n.*`)
	ofOneLine := regexp.MustCompile(`Index Cond: .*\(line = `)
	settles := false
	for statement, parameters := range store.StatementsByKey() {
		settles = settles || strings.Contains(statement, "attempts + ")
		plan := run(`PREPARE s AS ` + statement + `; EXPLAIN EXECUTE s (NULL` + strings.Repeat(", NULL", parameters-1) + `); DEALLOCATE s`)
		for _, scan := range scans.FindAllString(plan, -1) {
			if !ofOneLine.MatchString(scan) {
				t.Errorf("this statement walks the deliveries:\n%s\n%s", statement, plan)
			}
		}
	}
	if !settles {
		t.Error("the statement that writes outcomes was not among those checked")
	}
}
