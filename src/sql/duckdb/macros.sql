-- Without the Unicode white space at its start.
CREATE OR REPLACE TEMP MACRO mediant_ltrim(s) AS regexp_replace(s, '^[\pZ\t-\r\x85]+', '');

-- Without the Unicode white space at its end.
CREATE OR REPLACE TEMP MACRO mediant_rtrim(s) AS regexp_replace(s, '[\pZ\t-\r\x85]+$', '');

-- Without the Unicode white space at either end.
CREATE OR REPLACE TEMP MACRO mediant_trim(s) AS mediant_ltrim(mediant_rtrim(s));

-- Unicode's full lower case, in which a sigma that ends a word has its own form.
CREATE OR REPLACE TEMP MACRO mediant_lower(s) AS lower(regexp_replace(replace(s, 'İ', 'i' || chr(775)),
  '([\p{Lu}\p{Ll}\p{Lt}]$IGNORABLE*)Σ($IGNORABLE*(?:$UNCASED|$))', '\1ς\2', 'g'));

-- Unicode's full upper case, in which a few letters become two or three.
CREATE OR REPLACE TEMP MACRO mediant_upper(s) AS CASE WHEN strlen(s) = length(s) THEN upper(s)
  ELSE list_aggregate(list_transform(string_split(s, ''), lambda _letter: coalesce(map(
    string_split('$EXPANDING', ''),
    string_split('$EXPANDED', ' ')
  )[_letter], upper(_letter))), 'string_agg', '') END;

-- A count or a position, brought into the range that text functions take.
CREATE OR REPLACE TEMP MACRO mediant_clamp(n) AS
  CAST(CASE WHEN n > 2147483647 THEN 2147483647 WHEN n < -2147483647 THEN -2147483647 ELSE n END AS INTEGER);

-- Positions before the first use up the count. Null for a negative count.
CREATE OR REPLACE TEMP MACRO mediant_substring(s, first, count) AS CASE WHEN count >= 0 AND first IS NOT NULL
  THEN substring(s, mediant_clamp(greatest(first, 1)), mediant_clamp(greatest(count + least(CAST(first AS HUGEINT) - 1, 0), 0))) END;

-- An empty separator cuts nothing.
CREATE OR REPLACE TEMP MACRO mediant_split(s, separator) AS
  CASE WHEN separator = '' AND s IS NOT NULL THEN [s] WHEN separator <> '' THEN string_split(s, separator) END;

-- Empty if there is no such part. Null for position 0.
CREATE OR REPLACE TEMP MACRO mediant_split_part(s, separator, n) AS CASE WHEN n <> 0 AND s || separator IS NOT NULL
  THEN coalesce(mediant_split(s, separator)[mediant_clamp(n)], '') END;

-- To 12 places. Two empty texts are alike.
CREATE OR REPLACE TEMP MACRO mediant_jaro_winkler(s, t) AS
  CASE WHEN s = t THEN 1 ELSE round(jaro_winkler_similarity(s, t) * 1e12) / 1e12 END;

-- The sign and digits of a number, with a point after the given number of digits.
CREATE OR REPLACE TEMP MACRO mediant_point(sign, digits, point) AS sign || CASE
  WHEN point <= 0 THEN '0.' || repeat('0', -point) || digits
  ELSE rpad(digits, point, '0') || '.' || substring(digits, point + 1) END;

-- A number spelled with no exponent, which DuckDB's casts would round wrongly. Null if it is not a number.
CREATE OR REPLACE TEMP MACRO mediant_plain(s) AS CASE
  WHEN regexp_full_match(s, '[+-]?(\d+\.?\d*|\.\d+)') THEN s
  WHEN regexp_full_match(s, '[+-]?(\d+\.?\d*|\.\d+)[eE][+-]?0*\d{1,3}') THEN mediant_point(
    regexp_extract(s, '^-?'),
    regexp_replace(s, '[eE].*|\D', '', 'g'),
    CAST(length(regexp_extract(s, '^[+-]?(\d*)', 1)) + CAST(regexp_extract(s, '[+-]?\d+$') AS INTEGER) AS INTEGER)) END;

-- Null for an infinity or a NaN, and zero for a negative zero.
CREATE OR REPLACE TEMP MACRO mediant_finite(x) AS list_filter([x + 0], lambda _float: isfinite(_float))[1];

-- Null if the text is not a finite float.
CREATE OR REPLACE TEMP MACRO mediant_float(s) AS
  CASE WHEN regexp_full_match(s, '[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?') THEN mediant_finite(TRY_CAST(s AS DOUBLE)) END;

-- A float's shortest spelling, as a decimal that can be summed exactly.
CREATE OR REPLACE TEMP MACRO mediant_summand(x) AS CASE
  WHEN regexp_matches(mediant_plain(CAST(x AS VARCHAR)), '\.\d{22}0*[1-9]')
  THEN error('DuckDB cannot sum ' || x || ' exactly; round it, or make it a decimal')
  ELSE CAST(mediant_plain(CAST(x AS VARCHAR)) AS DECIMAL(38, 22)) END;

-- The quotient of two whole numbers, rounded half away from zero. Null for a division by zero.
CREATE OR REPLACE TEMP MACRO mediant_divide(n, d) AS (n + sign(n) * (abs(d) // 2)) // nullif(d, 0);

-- The first 54 decimals of r / d, where r is less than d.
CREATE OR REPLACE TEMP MACRO mediant_decimals(r, d, unit := CAST(1000000000000000000 AS HUGEINT)) AS
  lpad(CAST(r * unit // d AS VARCHAR), 18, '0')
  || lpad(CAST(r * unit % d * unit // d AS VARCHAR), 18, '0')
  || lpad(CAST(r * unit % d * unit % d * unit // d AS VARCHAR), 18, '0');

-- The float nearest to n / d times ten to the power of e. Null for a division by zero.
CREATE OR REPLACE TEMP MACRO mediant_ratio(n, d, e) AS CASE WHEN d <> 0
  THEN sign(n) * sign(d) * CAST((abs(n) // abs(d)) || '.' || mediant_decimals(abs(n) % abs(d), abs(d)) || 'e' || e AS DOUBLE) END;

-- Null if the text is not an ISO date, with or without a time.
CREATE OR REPLACE TEMP MACRO mediant_timestamp(s) AS CASE
  WHEN regexp_full_match(s, '\d{4}-\d\d-\d\d([ T]([01]\d|2[0-3]):\d\d(:\d\d(\.\d+)?)?)?') AND s >= '0001'
  THEN TRY_CAST(left(s, 26) AS TIMESTAMP) END;

-- Null outside the years 1 to 9999.
CREATE OR REPLACE TEMP MACRO mediant_add_days(day, n) AS CASE
  WHEN n BETWEEN DATE '0001-01-01' - day AND DATE '9999-12-31' - day THEN day + CAST(n AS INTEGER) END;

-- Null unless the text has the shape. Its fields, as `fields` arranges them, are then read in one of the formats.
CREATE OR REPLACE TEMP MACRO mediant_strptime(s, shape, fields, formats) AS CASE
  WHEN regexp_matches(mediant_trim(s), shape) THEN try_strptime(regexp_replace(mediant_trim(s), shape, fields), formats) END;
