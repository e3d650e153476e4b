// Runfold's SQL and BydbQL. What depends on context is settled in Tokens before parsing: names with - or * inside,
// which HAVING is the array test, which IN is POSITION's, which VALUES is an INSERT's, which words before JOIN give
// its kind, which dots chain a call or pick a field, what starts a lambda or names an argument, and which commas only
// end a list.
grammar Sql;

options { caseInsensitive = true; }

tokens { ARRAY_HAVING, POSITION_IN, INSERT_VALUES, JOIN_KIND, CALL_DOT, FIELD_DOT, LAMBDA, VARIABLE, VARIABLES, ARGUMENT,
    PERCENTAGE, SAMPLE, TABLESAMPLE }

single : statement ';'* EOF ;

lonePath : path EOF ;

statement
    : query                                                                        # queryStatement
    | EXPLAIN ANALYZE? query                                                       # explain
    | INSERT INTO path ('(' paths ')')? (INSERT_VALUES row (',' row)* | query)     # insert
    | DELETE FROM path (AS? name)? (WHERE expr)?                                   # delete
    | TRUNCATE (MEASURE | TABLE)? path                                             # truncate
    | CREATE GROUP (IF NOT EXISTS)? name (WITH settings)? stage*                   # createGroup
    | ALTER GROUP name (SET settings stage* | stage+) FORCE?                       # alterGroup
    | DROP GROUP (IF EXISTS)? name CASCADE?                                        # dropGroup
    | CREATE (OR REPLACE)? (MEASURE | TABLE) (IF NOT EXISTS)? path
        '(' element (',' element)* ','? ')' (WITH settings)?                       # createMeasure
    | CREATE (OR REPLACE)? TABLE (IF NOT EXISTS)? path AS ('(' query ')' | query)  # createAs
    | ALTER (MEASURE | TABLE) (IF EXISTS)? path alteration                         # alterMeasure
    | DROP (MEASURE | TABLE) (IF EXISTS)? path                                     # dropMeasure
    | CREATE (OR REPLACE)? VIEW (IF NOT EXISTS)? path ('(' names ')')?
        AS ('(' query ')' | query)                                                 # createView
    | ALTER VIEW (IF EXISTS)? path RENAME TO path                                  # renameView
    | DROP VIEW (IF EXISTS)? path                                                  # dropView
    | SHOW what=(GROUPS | MEASURES | TABLES | VIEWS | NODES | SHARDS)
        ((IN | FROM) name)?                                                        # show
    | SHOW CREATE (MEASURE | TABLE | VIEW) path                                    # showCreate
    | (DESCRIBE | DESC) (MEASURE | TABLE | VIEW)? path                             # describe
    | (DESCRIBE | DESC) query                                                      # describeQuery
    | (FLUSH | COMPACT) (GROUP? names)?                                            # maintain
    ;

alteration
    : ADD COLUMN? (IF NOT EXISTS)? column   # addColumn
    | DROP COLUMN? (IF EXISTS)? columnName  # dropColumn
    | RENAME COLUMN? columnName TO name     # renameColumn
    | RENAME TO path                        # renameMeasure
    | SET settings                          # setOptions
    ;

columnName : path ('::' (TAG | FIELD))? ;

row : '(' exprs ')' ;

settings : '(' setting (',' setting)* ')' ;

setting : name '=' constant ;

stage : STAGE name (WITH settings)? ;

element
    : ENTITY '(' paths? ')'
    | SHARD BY '(' paths ')'
    | CONSTRAINT name constraint
    | column
    | constraint
    ;

column : path type (TAG | FIELD)? INDEXED? (ANALYZER STRING)? ((CONSTRAINT name)? (nullable | constraint))* ;

nullable : NOT? NULL ;

// These are parsed only to be refused by name.
constraint
    : (what=PRIMARY KEY | what=UNIQUE) ('(' paths ')')?
    | (FOREIGN KEY '(' paths ')')? what=REFERENCES path ('(' paths ')')?
    | what=CHECK '(' expr ')'
    | what=DEFAULT value
    ;

type : name (PRECISION | VARYING)? ('(' INTEGER (',' INTEGER)? ')')? ((WITH | WITHOUT) TIME ZONE)? (array='[' ']')? ;

query
    : (WITH RECURSIVE?? named (',' named)*)?
      operand (setOperator operand)*
      (ORDER BY (direction=(ASC | DESC) | orders))?
      ending*
    ;

named : name ('(' names ')')? AS (NOT? MATERIALIZED)? '(' query ')' ;

operand : select | VALUES tuple (',' tuple)* | '(' query ')' | reshaping | TABLE path | SUMMARIZE (path | query) ;

reshaping
    : PIVOT source ON pivotOn (',' pivotOn)* (USING item (',' item)*)? (GROUP BY exprs)?
    | UNPIVOT source ON item (',' item)* (INTO name name name name)?
    ;

// The standard's way to write the same.
reshaped
    : PIVOT '(' item (',' item)* FOR (value pivotValues)+ (GROUP BY exprs)? ')' alias??
    | UNPIVOT ((INCLUDE | EXCLUDE) NULLS)? '(' name FOR name IN '(' item (',' item)* ')' ')' alias??
    ;

pivotOn : value pivotValues? ;

// No rule may let a value directly follow another. f(x) could then be f and (x), and a fault in x would be reported at the (.
pivotValues : IN '(' item (',' item)* ')' ;

tuple : '(' exprs ')' ;

setOperator : (UNION | INTERSECT | EXCEPT) (ALL | DISTINCT)? (BY name)? ;

select
    : (selected (FROM inGroups | from)? | from selected?)
      timeClause? (WHERE where=expr timeClause?)?
      (GROUP BY groupKeys ','?)?
      (HAVING having=expr)?
      (WINDOW namedWindow (',' namedWindow)*)?
      (QUALIFY qualify=expr)?
      (USING SAMPLE sample)?
    ;

sample : sampleSize ('(' name ')')? | name '(' sampleSize ')' ;

sampleSize : (INTEGER | DECIMAL) (PERCENTAGE | ROWS)? ;

selected : SELECT (DISTINCT | ALL | distinctOn)? projection ;

from : FROM joined (',' joined)* ;

groupKeys : groupKey (',' groupKey)* ;

groupKey : (ROLLUP | CUBE) '(' exprs ')' | GROUPING SETS '(' groupKeys ')' | '(' ')' | expr ;

distinctOn : DISTINCT ON '(' exprs ')' ;

namedWindow : name AS window ;

window : '(' name?? (PARTITION BY exprs)? (ORDER BY orders)? frame? ')' ;

frame : unit=(ROWS | RANGE | GROUPS) (BETWEEN frameBound AND frameBound | frameBound) exclusion? ;

exclusion : EXCLUDE (CURRENT ROW | GROUP | TIES | NO OTHERS) ;

frameBound : UNBOUNDED (PRECEDING | FOLLOWING) | CURRENT ROW | value (PRECEDING | FOLLOWING) ;

over : nullTreatment? OVER (name | window) ;

nullTreatment : (IGNORE | RESPECT) NULLS ;

projection
    : TOP count=(INTEGER | PARAMETER) expr direction=(ASC | DESC)? (',' item)*
    | '(' ')'
    | item (',' item)*
    ;

item
    : (path '.')? '*' excluded? replaced? renamed?
    | name ':' expr
    | expr (AS? name | AS STRING)?
    ;

excluded : EXCLUDE ('(' paths ')' | path) ;

replaced : REPLACE ('(' replacement (',' replacement)* ')' | replacement) ;

replacement : expr AS name ;

renamed : RENAME ('(' renaming (',' renaming)* ')' | renaming) ;

renaming : path AS name ;

inGroups : MEASURE? path IN (names | '(' names ')') stages? ;

joined : source (TABLESAMPLE sample)? reshaped? join* ;

join : JOIN_KIND* JOIN source (ON expr | USING '(' names ')')? ;

// The alias is not greedy, so that USING and EXCEPT are keywords wherever they can be.
source
    : LATERAL? '(' query ')' alias??                # nested
    | '(' (DESCRIBE | DESC) (path | query) ')' alias??  # described
    | VALUES tuple (',' tuple)* alias??             # bareValues
    | '(' joined ')'                                # enclosed
    | LATERAL? name '(' exprs? ')' alias??          # tableFunction
    | path alias?? stages?                          # byName
    ;

alias : AS? name ('(' names ')')? ;

stages : ON (names | '(' names ')') STAGES ;

timeClause : TIME (comparison value | BETWEEN value AND value) ;

orders : order (',' order)* ;

order : expr (ASC | DESC)? (NULLS (FIRST | LAST))? ;

ending
    : LIMIT (ALL | value PERCENTAGE?)
    | OFFSET value (ROW | ROWS)?
    | FETCH (FIRST | NEXT) value? (ROW | ROWS) (ONLY | WITH TIES)
    | WITH QUERY_TRACE
    ;

exprs : expr (',' expr)* ;

expr
    : value predicate?  # test
    | NOT expr          # not
    | expr AND expr     # and
    | expr OR expr      # or
    | (LAMBDA names ':' | VARIABLE '->' | VARIABLES names ')' '->') expr  # lambda
    | ARGUMENT ':=' expr  # namedArgument
    ;

predicate
    : comparison (ANY | SOME | ALL) '(' (query | expr) ')'           # quantified
    | comparison value                                               # compare
    | IS NOT? (what=(NULL | TRUE | FALSE) | DISTINCT FROM value)     # is
    | (ISNULL | NOTNULL | NOT NULL)                                  # nullTest
    | NOT? BETWEEN value AND value                                   # between
    | NOT? IN '(' query ')'                                          # inQuery
    | NOT? IN ('(' exprs? ')' | '[' exprs? ']')                      # in
    | NOT? IN (call | path)                                          # inArray
    | NOT? (LIKE | ILIKE) value (ESCAPE value)?                      # like
    | NOT? (SIMILAR TO | GLOB) value                                 # similar
    | NOT? MATCH '(' constants (',' constant (',' constant)?)? ')'   # matchText
    | NOT? ARRAY_HAVING constants                                    # hasAll
    ;

comparison : '=' | '==' | '!=' | '<>' | '<' | '<=' | '>' | '>=' ;

value
    : literal                                                              # literalValue
    | INTERVAL (amount=(STRING | INTEGER | DECIMAL | PARAMETER)) UNIT?     # interval
    | INTERVAL '(' expr ')' UNIT                                           # computedInterval
    | name ((WITH | WITHOUT) TIME ZONE)? STRING                            # typedString
    | CASE subject=expr? (WHEN expr THEN expr)+ (ELSE otherwise=expr)? END # case
    | EXISTS? '(' query ')'                                                # subquery
    | ARRAY? '[' (exprs (FOR names IN value (IF expr)?)?)? ']'             # array
    | name? '{' (expr ':' expr (',' expr ':' expr)*)? '}'                  # braces
    | call                                                                 # plainCall
    | path                                                                 # reference
    | '(' expr (',' expr)* ')'                                             # parenthesized
    | value CALL_DOT call                                                  # chainedCall
    | value FIELD_DOT name                                                 # field
    | value '::' type                                                      # suffixCast
    | value '[' (index=expr | first=expr? ':' last=expr?) ']'              # subscript
    | sign=('-' | '+') value                                               # signed
    | value AT TIME ZONE value                                             # atZone
    | value operator=('^' | '**') value                                    # binary
    | value operator=('*' | '/' | '//' | '%') value                        # binary
    | value operator=('+' | '-') value                                     # binary
    | value operator=('||' | '&' | '|' | '<<' | '>>' | TILDES | '^@') value # binary
    ;

call
    : name '(' ((path '.')? star='*' excluded? | DISTINCT? exprs (ORDER BY orders | keywordArguments)? nullTreatment?)? ')'
      (WITHIN GROUP '(' ORDER BY within=orders ')')?
      (FILTER '(' WHERE? filter=expr ')')? over?
    ;

// The rest of CAST, EXTRACT and the like. As rules of their own they could be told from a call only by reading to here.
keywordArguments : AS type | FROM value (FOR value)? | POSITION_IN value ;

constants : constant | '(' constant (',' constant)* ')' ;

constant : minus='-'? literal | QUOTED ;

literal : STRING | INTEGER | DECIMAL | HEX | TRUE | FALSE | NULL | PARAMETER ;

paths : path (',' path)* ;

path : name ('.' name)* ;

names : name (',' name)* ;

// Every keyword that SqlText.RESERVED does not list.
name
    : IDENTIFIER | QUOTED | BACKQUOTED | UNIT | ADD | ALL | ALTER | ANALYZE | ANALYZER | ARRAY | CASCADE | CHECK
    | COLUMN | COMPACT | CONSTRAINT | CREATE | DEFAULT | DESCRIBE | DROP | END | ENTITY | ESCAPE | EXISTS | EXPLAIN
    | EXTRACT | FETCH | FIELD | FILTER | FIRST | FLUSH | FOR | FORCE | FOREIGN | GROUPS | IF | ILIKE | INDEXED
    | INSERT | INTERVAL | INTO | KEY | LAST | MATCH | MEASURE | MEASURES | NEXT | NODES | NULLS | OFFSET | ONLY
    | PRECISION | PRIMARY | QUERY_TRACE | REFERENCES | REPLACE | ROW | ROWS | SET | SHARD | SHARDS | SHOW | STAGE
    | STAGES | SUBSTRING | TABLE | TABLES | TAG | TIME | TOP | UNIQUE | VALUES | VARYING | WITHOUT | ZONE
    | AT | GLOB | SIMILAR | WITHIN | RENAME | TO | VIEW | VIEWS
    | CURRENT | FOLLOWING | IGNORE | OVER | PARTITION | PRECEDING | QUALIFY | RANGE | RESPECT | UNBOUNDED | WINDOW
    | EXCEPT | INTERSECT | LATERAL | MATERIALIZED | RECURSIVE | USING | DELETE | TRUNCATE
    | ANY | CUBE | EXCLUDE | GROUPING | INCLUDE | NO | OTHERS | PIVOT | ROLLUP | SETS | SOME | TIES | UNPIVOT
    | ISNULL | NOTNULL | SUMMARIZE
    ;

ADD: 'add'; ALL: 'all'; ALTER: 'alter'; ANALYZE: 'analyze'; ANALYZER: 'analyzer'; AND: 'and'; ARRAY: 'array';
AS: 'as'; ASC: 'asc'; BETWEEN: 'between'; BY: 'by'; CASCADE: 'cascade'; CASE: 'case'; CHECK: 'check';
COLUMN: 'column'; COMPACT: 'compact'; CONSTRAINT: 'constraint'; CREATE: 'create'; DEFAULT: 'default'; DESC: 'desc';
DESCRIBE: 'describe'; DISTINCT: 'distinct'; DROP: 'drop'; ELSE: 'else'; END: 'end'; ENTITY: 'entity';
ESCAPE: 'escape'; EXISTS: 'exists'; EXPLAIN: 'explain'; EXTRACT: 'extract'; FALSE: 'false'; FETCH: 'fetch';
FIELD: 'field'; FILTER: 'filter'; FIRST: 'first'; FLUSH: 'flush'; FOR: 'for'; FORCE: 'force'; FOREIGN: 'foreign';
FROM: 'from'; GROUP: 'group'; GROUPS: 'groups'; HAVING: 'having'; IF: 'if'; ILIKE: 'ilike'; IN: 'in';
INDEXED: 'indexed'; INSERT: 'insert'; INTERVAL: 'interval'; INTO: 'into'; IS: 'is'; JOIN: 'join'; KEY: 'key';
LAST: 'last'; LIKE: 'like'; LIMIT: 'limit'; MATCH: 'match'; MEASURE: 'measure'; MEASURES: 'measures'; NEXT: 'next';
NODES: 'nodes'; NOT: 'not'; NULL: 'null'; NULLS: 'nulls'; OFFSET: 'offset'; ON: 'on'; ONLY: 'only'; OR: 'or';
ORDER: 'order'; PRECISION: 'precision'; PRIMARY: 'primary'; QUERY_TRACE: 'query_trace'; REFERENCES: 'references';
REPLACE: 'replace'; ROW: 'row'; ROWS: 'rows'; SELECT: 'select'; SET: 'set'; SHARD: 'shard'; SHARDS: 'shards';
SHOW: 'show'; STAGE: 'stage'; STAGES: 'stages'; SUBSTRING: 'substring'; TABLE: 'table'; TABLES: 'tables'; TAG: 'tag';
THEN: 'then'; TIME: 'time'; TOP: 'top'; TRUE: 'true'; UNION: 'union'; UNIQUE: 'unique'; VALUES: 'values';
VARYING: 'varying'; WHEN: 'when'; WHERE: 'where'; WITH: 'with'; WITHIN: 'within'; WITHOUT: 'without'; ZONE: 'zone';
AT: 'at'; GLOB: 'glob'; SIMILAR: 'similar'; RENAME: 'rename'; TO: 'to'; VIEW: 'view'; VIEWS: 'views';
EXCEPT: 'except'; INTERSECT: 'intersect'; LATERAL: 'lateral'; MATERIALIZED: 'materialized'; RECURSIVE: 'recursive';
USING: 'using'; DELETE: 'delete'; TRUNCATE: 'truncate';
CURRENT: 'current'; FOLLOWING: 'following'; IGNORE: 'ignore'; OVER: 'over'; PARTITION: 'partition';
PRECEDING: 'preceding'; QUALIFY: 'qualify'; RANGE: 'range'; RESPECT: 'respect'; UNBOUNDED: 'unbounded';
WINDOW: 'window';
ANY: 'any'; CUBE: 'cube'; EXCLUDE: 'exclude'; GROUPING: 'grouping'; INCLUDE: 'include'; NO: 'no'; OTHERS: 'others';
PIVOT: 'pivot'; ROLLUP: 'rollup'; SETS: 'sets'; SOME: 'some'; TIES: 'ties'; UNPIVOT: 'unpivot';
ISNULL: 'isnull'; NOTNULL: 'notnull'; SUMMARIZE: 'summarize';

UNIT
    : (('nano' | 'micro' | 'milli')? 'second' | 'minute' | 'hour' | 'day' | 'week' | 'month' | 'quarter' | 'year') 's'?
    ;

OPEN: '('; CLOSE: ')'; OPEN_BRACKET: '['; CLOSE_BRACKET: ']'; COMMA: ','; DOT: '.'; SEMICOLON: ';'; COLONS: '::';
COLON: ':'; OPEN_BRACE: '{'; CLOSE_BRACE: '}'; ARROW: '->'; ASSIGN: ':=';
STAR: '*'; SLASH: '/'; PERCENT: '%'; PLUS: '+'; MINUS: '-'; BARS: '||';
CARET: '^'; STARS: '**'; SLASHES: '//'; AMPERSAND: '&'; BAR: '|'; SHIFT_LEFT: '<<'; SHIFT_RIGHT: '>>'; PREFIX: '^@';
TILDES: '!'? '~' '~'? '*'?;
EQ: '='; EQ2: '=='; NE: '!='; NE2: '<>'; LT: '<'; LE: '<='; GT: '>'; GE: '>=';

STRING : '\'' (~'\'' | '\'\'')* '\'' ;
HEX : 'x' STRING ;
QUOTED : '"' (~'"' | '""')* '"' ;
BACKQUOTED : '`' (~'`' | '``')* '`' ;
PARAMETER : '?' | '$' [0-9]+ ;
INTEGER : DIGITS ;
DECIMAL : (DIGITS? '.')? DIGITS ('e' [+-]? DIGITS)? ;
IDENTIFIER : LETTER (LETTER | MARK | [0-9])* ;

// No rule takes these two, or STRAY. Without the first, 0x10 would be the number 0 with the alias x10.
NUMBER_AND_LETTERS : DECIMAL IDENTIFIER ;
UNCLOSED : '\'' (~'\'' | '\'\'')* | '"' (~'"' | '""')* | '`' (~'`' | '``')* | '/*' (~'*' | '*'+ ~[*/])* ;

COMMENT : ('--' ~[\r\n]* | '/*' .*? '*/') -> skip ;
SPACE : [ \t\r\n\f\u00A0\uFEFF]+ -> skip ;
STRAY : . ;

fragment DIGITS : [0-9]+ ('_' [0-9]+)* ;
fragment LETTER options { caseInsensitive = false; } : [\p{L}_] ;
fragment MARK options { caseInsensitive = false; } : [\p{M}] ;
