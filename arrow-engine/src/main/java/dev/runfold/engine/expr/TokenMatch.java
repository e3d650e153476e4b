package dev.runfold.engine.expr;

import dev.runfold.memory.Account;
import dev.runfold.memory.ByteArray;
import dev.runfold.memory.ColumnVector;
import dev.runfold.memory.DataType;

/** MATCH. The tokens of all of an array's elements count together, and queries with no token match nothing. */
final class TokenMatch implements ValueTest {
    private final Tokenizer tokenizer;
    private final ValueSet wanted;
    private final int needed;
    private final ColumnVector tokens;

    TokenMatch(Tokenizer tokenizer, boolean needsAll, ColumnVector queries, Account account) {
        this.tokenizer = tokenizer;
        this.tokens = new ColumnVector(DataType.STRING, account);
        for (int query = 0; query < queries.size(); query++) {
            addTokens(queries, query);
        }
        this.wanted = ValueSet.of(tokens, account);
        this.needed = needsAll ? Math.max(1, wanted.size()) : 1;
    }

    @Override
    public boolean passes(ColumnVector values, int row) {
        tokens.clear();
        addTokens(values, row);
        wanted.startTally();
        for (int token = 0; token < tokens.size(); token++) {
            wanted.tally(tokens, token);
        }
        return wanted.tallied() >= needed;
    }

    private void addTokens(ColumnVector values, int row) {
        ByteArray text = values.data();
        int at = values.start(row);
        int end = at + values.length(row);
        if (values.type() == DataType.STRING) {
            tokenizer.split(text, at, end, tokens);
            return;
        }
        while (at < end) {
            int from = at + Integer.BYTES;
            int length = text.getInt(at);
            at = from + Math.max(0, length);
            if (length >= 0) {
                tokenizer.split(text, from, at, tokens);
            }
        }
    }
}
