package dev.runfold.engine.catalog;

/** One step from a catalog to the next. Applying it is deterministic, so every copy of a catalog agrees. */
public sealed interface CatalogChange {
    /** The name of the group that it touches. */
    String groupName();

    /** The group's id is ignored; one is given when the change is applied. */
    record CreateGroup(Group group, boolean ifNotExists) implements CatalogChange {
        @Override
        public String groupName() {
            return group.name();
        }
    }

    /** Replaces {@code before}, and is refused if the group is no longer that. */
    record AlterGroup(Group before, Group after) implements CatalogChange {
        @Override
        public String groupName() {
            return before.name();
        }
    }

    record DropGroup(String groupName, boolean ifExists, boolean cascade) implements CatalogChange {}

    /** The measure's id is ignored; one is given when the change is applied. */
    record CreateMeasure(Measure measure, boolean ifNotExists) implements CatalogChange {
        @Override
        public String groupName() {
            return measure.name().group();
        }
    }

    record AddColumn(MeasureName measure, Column column) implements CatalogChange {
        @Override
        public String groupName() {
            return measure.group();
        }
    }

    record DropMeasure(MeasureName measure, boolean ifExists) implements CatalogChange {
        @Override
        public String groupName() {
            return measure.group();
        }
    }
}
