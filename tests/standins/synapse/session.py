"""One Synapse session: batches with their variables and control flow, and the transaction."""

import re

import psycopg2

from standins.statement import STRING, RejectedError
from standins.synapse import definitions, dialect, loading
from standins.synapse.parser import parse

FAILURES = (RejectedError, psycopg2.Error)


class Session:
    def __init__(self, engine):
        self.engine, self.cursor = engine, engine.connect().cursor()
        self.in_transaction, self.aborts, self.failure = False, False, None

    def close(self):
        self.cursor.connection.close()

    def execute(self, batch):
        """The results: rows with their description and count, or the text of an error."""
        self.variables, self.results = {}, []
        try:
            if "copy into" in batch and (statement := dialect.read(batch)).match("copy "):
                loading.copy_into(self, statement)
            else:
                self.step(parse(batch))
        except FAILURES as error:
            self.results.append(str(error))
            if self.aborts and self.in_transaction:
                self.run("rollback transaction")
        return self.results

    def step(self, node):
        match node:
            case ("block", nodes):
                for each in nodes:
                    self.step(each)
            case ("if", condition, then, otherwise):
                self.step(then if self.evaluate(dialect.read(condition)) else otherwise)
            case ("try", attempt, handler):
                try:
                    self.step(attempt)
                except FAILURES as error:
                    self.failure = str(error)
                    self.step(handler)
            case ("sql", text):
                self.run(text)

    def run(self, text):
        statement = dialect.read(text)
        if control := statement.match(r"(begin|commit|rollback)\b"):
            self.control(control[1])
        elif statement.match("set xact_abort on|use "):
            self.aborts |= statement.code.startswith("set")
        elif statement.match("declare "):
            for name, value in re.findall(r"(@\w+) [\w()]+(?: = (\d+))?", statement.code):
                self.variables[name] = int(value) if value else None
        elif assignment := statement.match(r"set (@\w+) = (.*)"):
            statement.code = assignment[2]
            self.variables[assignment[1]] = self.evaluate(statement)
        elif inner := statement.match(rf"exec ?\( ?({STRING}) ?\)$"):
            self.step(parse(statement.value(inner[1])))
        elif query := statement.match(rf"exec sp_describe_first_result_set ({STRING})$"):
            self.describe(statement.value(query[1]))
        elif statement.match(
            r"(create|alter|drop|rename|truncate|grant|deny|revoke|exec sp_rename)\b"
        ):
            if self.in_transaction:
                raise RejectedError("Operation cannot be performed within a transaction")
            definitions.define(self, self.prepare(statement))
        else:
            definitions.check_update(self, statement)
            self.answer(self.prepare(statement).restore())

    def control(self, verb):
        if self.in_transaction == (verb == "begin"):
            raise RejectedError(f"{verb.upper()} does not match the state of the transaction")
        self.cursor.execute(verb)
        self.in_transaction = verb == "begin"

    def prepare(self, statement):
        dialect.check(statement)
        dialect.respell(statement, self.engine)
        values = {
            **self.variables,
            "@@trancount": int(self.in_transaction),
            "error_message()": self.failure,
        }

        def spell(match):
            value = values[match[0]]
            return (
                statement.string(value)
                if isinstance(value, str)
                else "null"
                if value is None
                else str(value)
            )

        statement.sub(r"@+\w+|error_message\(\)", spell)
        return statement

    def evaluate(self, expression):
        """An expression that reads no table is evaluated even in a failed transaction."""
        reads = re.search(r"\b(select|object_id)\b", expression.code)
        sql = "select " + self.prepare(expression).restore()
        if not reads:
            return self.engine.ask(sql)[0][0]
        self.cursor.execute(sql)
        return self.cursor.fetchone()[0]

    def answer(self, sql, *parameters):
        self.cursor.execute(sql, parameters or None)
        columns = [(column.name, str, *[None] * 5) for column in self.cursor.description or []]
        rows = [
            tuple(bytes(value) if isinstance(value, memoryview) else value for value in row)
            for row in (self.cursor.fetchall() if columns else [])
        ]
        self.results.append((columns or None, rows, self.cursor.rowcount))

    def describe(self, select):
        parse(select)
        self.cursor.execute(
            f"create temporary view described as {self.prepare(dialect.read(select)).restore()}"
        )
        self.answer(
            "select name, system_type_id as system_type_name, max_length, precision, scale,"
            " nullif(collation_name, 'default') as collation_name"
            " from sys.columns where object_id = 'described'::regclass order by column_id"
        )
        self.cursor.execute("drop view described")
