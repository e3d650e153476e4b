package dev.runfold.engine.plan.physical;

import java.util.List;

/** Keeps the rows of its input, which only the first node with this {@code id} to be read computes. */
public record Spool(PhysicalPlan input, int id) implements PhysicalPlan.SameColumns {
    @Override
    public String line(List<String> read) {
        return "Shared rows " + id + ", computed once";
    }
}
