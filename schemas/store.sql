-- The cache, format 1. libcaps makes its store from this file.
--
-- scope     a toolchain's fingerprint, which covers its files and the catalogue, or a driver's
-- question  the kind of question, the wave size, the target with its features, and the text
-- answer    the verdicts with the assembler's words, in the form that the scope's engine reads
-- checksum  XXH3 of the three above: a damaged row is a miss, never a wrong answer
-- used      when the row was last read or written, in Unix milliseconds, to within a minute

CREATE TABLE IF NOT EXISTS answers (
  scope TEXT,
  question TEXT,
  answer BLOB,
  checksum INTEGER,
  used INTEGER,
  PRIMARY KEY (scope, question)
) WITHOUT ROWID;

PRAGMA user_version = 1;
