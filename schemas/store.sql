-- The cache, format 1. libcaps makes its store from this file.
--
-- id        XXH3 of the next two, which keeps the tree shallow; a collision only displaces a row
-- scope     a toolchain's fingerprint, which covers its files and the catalogue, or a driver's;
--           for a compiler's answers, the hash of its files' content, to which a row under the
--           fingerprint leads
-- question  the kind of question, the wave size, the target with its features, and the text
-- answer    the verdicts with the assembler's words, in the form that the scope's engine reads
-- checksum  XXH3 of the answer and the id: a damaged row is a miss, never a wrong answer
-- used      when the row was last read or written, in Unix milliseconds, to within a minute

CREATE TABLE IF NOT EXISTS answers (
  id INTEGER PRIMARY KEY,
  scope TEXT,
  question TEXT,
  answer BLOB,
  checksum INTEGER,
  used INTEGER
);

PRAGMA user_version = 1;
