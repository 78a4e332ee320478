// Package databases has the returners that need a database's driver. Only the program brine links it.
package databases

import "github.com/brine-project/brine/internal/returners"

// batch is how many records go in one transaction or round trip.
const batch = 500

// Catalog returns every built-in returner.
func Catalog() returners.Catalog {
	catalog := returners.Standard()
	for name, open := range map[string]returners.Opener{
		"postgres": postgresWith("passwd"), "pgjsonb": postgresWith("pass"), "mysql": openMySQL, "redis": openRedis, "mongo": openMongo,
	} {
		driver := catalog[name]
		driver.Open = open
		catalog[name] = driver
	}
	return catalog
}
