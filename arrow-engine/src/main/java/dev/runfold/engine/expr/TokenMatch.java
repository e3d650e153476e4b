package dev.runfold.engine.expr;

import dev.runfold.memory.Account;
import dev.runfold.memory.Bytes;
import dev.runfold.memory.DataType;
import dev.runfold.memory.Vec;

/** MATCH. The tokens of all of an array's elements count together, and queries with no token match nothing. */
final class TokenMatch implements ValueTest {
    private final Tokenizer tokenizer;
    private final ValueSet wanted;
    private final int needed;
    private final Vec tokens;

    TokenMatch(Tokenizer tokenizer, boolean needsAll, Vec queries, Account account) {
        this.tokenizer = tokenizer;
        this.tokens = new Vec(DataType.STRING, account);
        for (int query = 0; query < queries.size(); query++) {
            addTokens(queries, query);
        }
        this.wanted = ValueSet.of(tokens, account);
        this.needed = needsAll ? Math.max(1, wanted.size()) : 1;
    }

    @Override
    public boolean passes(Vec values, int row) {
        tokens.clear();
        addTokens(values, row);
        wanted.startTally();
        for (int token = 0; token < tokens.size(); token++) {
            wanted.tally(tokens, token);
        }
        return wanted.tallied() >= needed;
    }

    private void addTokens(Vec values, int row) {
        byte[] heap = values.heap();
        int at = Vec.offset(values.word(row));
        int end = at + Vec.length(values.word(row));
        if (values.type() == DataType.STRING) {
            tokenizer.split(heap, at, end, tokens);
            return;
        }
        while (at < end) {
            int from = at + Integer.BYTES;
            at = from + Bytes.getInt(heap, at);
            tokenizer.split(heap, from, at, tokens);
        }
    }
}
