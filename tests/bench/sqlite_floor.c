/* The floor of a cached answer: it only reads one row, with SQLite linked as it is in capsctl.
 *
 * usage: sqlite-floor URI */
#include <sqlite3.h>
#include <stddef.h>
#include <unistd.h>

int main(int argc, char** argv) {
  sqlite3* cache = NULL;
  sqlite3_stmt* select = NULL;
  sqlite3_config(SQLITE_CONFIG_PAGECACHE, NULL, 0, 0);
  sqlite3_open_v2(argv[argc - 1], &cache, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL);
  sqlite3_prepare_v2(cache, "SELECT answer FROM answers", -1, &select, NULL);
  _exit(sqlite3_step(select) == SQLITE_ROW ? 0 : 1);
}
