# Which rows an incremental load reads again. The macros decide this for a table in the warehouse. The
# runner decides it for an external source, because it may have to extract without a warehouse.
#
# The watermark column has the given `type` and `values`, and is loaded once. `read` lists the values
# that the next load reads. `read_by_extract` is given where the runner reads more than the macros.

no lookback: {type: int, values: [8, 9, 10, null], read: [10, null]}
zero: {type: int, lookback: 0, values: [8, 9, 10], read: [10]}
a whole number: {type: int, lookback: 2, values: [7, 8, 9, 10], read: [8, 9, 10]}
a fraction of a whole number:  # the runner rounds its lower bound down
  type: int
  lookback: 1.5
  values: [7, 8, 9, 10]
  read: [9, 10]
  read_by_extract: [8, 9, 10]
below the type's range: {type: smallint, lookback: 40000, values: [-32768, 1], read: [-32768, 1]}
a decimal:
  type: decimal(9,2)
  lookback: 0.25
  values: ["9.99", "10.24", "10.25", "10.50"]
  read: ["10.25", "10.50"]
  read_by_extract: ["10.24", "10.25", "10.50"]
more digits than Python's usual:
  type: decimal(36,0)
  lookback: 1
  values: ["99999999999999999999999999999997", "99999999999999999999999999999998", "99999999999999999999999999999999"]
  read: ["99999999999999999999999999999998", "99999999999999999999999999999999"]
a float:  # a manifest cannot keep a float's exact value, so the runner reads all rows
  type: double
  lookback: 1
  values: [1, 2, 3]
  read: [2, 3]
  read_by_extract: [1, 2, 3]
text: {type: text, values: [a, b], read: [b]}

seconds:
  type: timestamp
  lookback: 90s
  values: ["2020-01-10 11:58:29", "2020-01-10 11:58:30", "2020-01-10 12:00"]
  read: ["2020-01-10 11:58:30", "2020-01-10 12:00"]
part of a second:
  type: timestamp
  lookback: 0.2 sec
  values: ["2020-01-10 11:59:58", "2020-01-10 11:59:59", "2020-01-10 12:00"]
  read: ["2020-01-10 11:59:59", "2020-01-10 12:00"]
minutes:
  type: timestamp
  lookback: 5 min
  values: ["2020-01-10 11:54", "2020-01-10 11:55", "2020-01-10 12:00"]
  read: ["2020-01-10 11:55", "2020-01-10 12:00"]
hours in capitals, with a zone:
  type: timestamptz
  lookback: 1.5 Hours
  values: ["2020-01-10 11:29:00+01", "2020-01-10 11:30:00+01", "2020-01-10 12:00:00+00"]
  read: ["2020-01-10 11:30:00+01", "2020-01-10 12:00:00+00"]
days:
  type: date
  lookback: 2 days
  values: ["2020-01-07", "2020-01-08", "2020-01-10"]
  read: ["2020-01-08", "2020-01-10"]
weeks:
  type: date
  lookback: 1w
  values: ["2020-01-02", "2020-01-03", "2020-01-10"]
  read: ["2020-01-03", "2020-01-10"]
part of a day:
  type: date
  lookback: 12 hours
  values: ["2020-01-08", "2020-01-09", "2020-01-10"]
  read: ["2020-01-10"]
  read_by_extract: ["2020-01-09", "2020-01-10"]
a time in the future:
  type: date
  values: ["2020-01-09", "2020-01-10", "2990-01-01"]
  read: ["2020-01-10", "2990-01-01"]

a time without a unit: {type: date, lookback: 2, values: ["2020-01-10"], refused: true}
a number with a unit: {type: int, lookback: 2 days, values: [1], refused: true}
minutes or months: {type: timestamp, lookback: 5m, values: ["2020-01-10"], refused: true}
a negative one: {type: int, lookback: -1, values: [1], refused: true}
