//! What the parser makes of small texts.

use itertools::Itertools;

use super::*;

fn only(text: &str) -> Declaration {
    let (mut declarations, diagnostics) = parse(0, text);
    assert_eq!(diagnostics, [], "{text}");
    assert_eq!(declarations.len(), 1, "{text}");
    declarations.remove(0)
}

fn shape(expr: &Expr) -> String {
    let head = match &expr.kind {
        ExprKind::Name(name) => return name.to_string(),
        ExprKind::Constant(value) => return value.to_string(),
        ExprKind::Operator(op) => format!("{op:?}"),
        ExprKind::Function(name) => name.text.to_string(),
        ExprKind::Between => "Between".to_owned(),
        ExprKind::Case { .. } => "Case".to_owned(),
        ExprKind::Cast(ty) => ty.to_string(),
    };
    format!("{head}({})", expr.args.iter().map(shape).join(" "))
}

fn literal_kinds(body: &str) -> String {
    let Item::Target(view) = only(&format!("target t() :- {body};")).item else { panic!("not a target") };
    let kind = |literal: &LiteralKind| format!("{literal:?}").split('(').next().unwrap().to_owned();
    literals(&view.body).map(kind).join(" ")
}

#[test]
fn operators_bind_as_in_sql() {
    for (text, expected) in [
        ("a - b - c * -d", "Subtract(Subtract(a b) Multiply(c Negate(d)))"),
        ("a or not b = 1 and c and d or e", "Or(a And(Not(Equal(b 1)) c d) e)"),
        ("a || b + 1 not like 'x''y\\'", "Not(Like(Concat(a Add(b 1)) 'x''y\\'))"),
        ("a between 1 and 2 and b is not null", "And(Between(a 1 2) Not(IsNull(b)))"),
        ("a<-1.50", "Less(a -1.50)"),
        (
            "a in (-9223372036854775808, 9223372036854775808, 1e3,)",
            "In(a -9223372036854775808 9223372036854775808 1000.0)",
        ),
        ("case when case > 1 then date else date '2024-02-29' end", "Case(Greater(case 1) date date '2024-02-29')"),
        ("cast(\"a \"\"b\" as decimal(5, 2))", "decimal(5, 2)(a \"b)"),
    ] {
        let Item::Domain(domain) = only(&format!("domain D where {text};")).item else { panic!("not a domain") };
        assert_eq!(shape(&domain.condition.unwrap()), expected);
    }
}

#[test]
fn what_follows_a_bracket_tells_atoms_from_conditions() {
    assert_eq!(literal_kinds("length(a), length(a) = 2, (a + 1) * 2 > 3"), "Atom Condition Condition");
    assert_eq!(literal_kinds("optional not A(x), (a = 1 or B.c(x, -1))"), "Optional Not Atom Group Condition Atom");
    assert_eq!(literal_kinds("a in split(b, ','), a in (b), f([a], [b])"), "Split Condition Call");
    assert_eq!(literal_kinds("optional = 1, A(x) { qty:-1, }, or B(x),"), "Condition Atom Atom");
}

#[test]
fn keywords_are_reserved_only_where_they_are_expected() {
    only("entity entity isa isa, { key: many many, source?: date, many: many, key (key, source,), };");
    only("source source.from(from from 'from', or, through) where from = or :- key(key, date) | key(key), row :: row;");
    only("convert convert([lookup], [external]) through lookup + 1;");
    only("merging merging: a from and_, and b from x, such that a.such = b.that into (a.into,) and (null);");
}

#[test]
fn notes_and_spans_survive_a_byte_order_mark_and_crlf() {
    let text = "\u{feff}// no note\r\n/// One.\r\n/// Two.\r\nentity É {\r\n  /// Größe\r\n  \"a b\": text\r\n};\r\n";
    let declaration = only(text);
    let Item::Entity(entity) = declaration.item else { panic!("not an entity") };
    let attribute = entity.attributes().next().unwrap();
    assert_eq!((declaration.note.as_deref(), attribute.note.as_deref()), (Some("One.\nTwo."), Some("Größe")));
    assert_eq!((&text[entity.name.span.range()], &text[attribute.name.span.range()]), ("É", "\"a b\""));
}

#[test]
fn parsing_goes_on_after_each_error() {
    let (declarations, diagnostics) = parse(0, "entity A\nentity B { x: 'y };\nentity C {; entity D;;");
    let broken = declarations.iter().map(|declaration| matches!(declaration.item, Item::Broken(_))).collect_vec();
    assert_eq!((broken, diagnostics.len()), (vec![false, true, true, false], 3));
}

#[test]
fn depth_is_limited_and_breadth_is_not() {
    let errors = |condition: String| parse(0, &format!("target t() :- {condition};")).1.len();
    for (open, close) in [("(", ")"), ("not ", ""), ("optional ", ""), ("- ", ""), ("f(", ")"), ("", " + 1")] {
        assert_eq!(errors(format!("{}a{} = 1", open.repeat(40), close.repeat(40))), 0, "{open}{close}");
        assert_eq!(errors(format!("{}a{} = 1", open.repeat(5000), close.repeat(5000))), 1, "{open}{close}");
    }
    assert_eq!(errors(format!("a = ({}true)", "b = 1 or ".repeat(5000))), 0);
}
