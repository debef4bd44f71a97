//! The entry point of `shaderkiln::include_shader!`. **Internal: it has no stable interface.**
//!
//! It only converts tokens. What the arguments mean is for `shaderkiln-build` to say.

use proc_macro::{Delimiter, Group, Span, TokenStream, TokenTree};
use shaderkiln_build::__private::{
    Origin, Token, TokenKind, error_item, expand_macro, read_arguments,
};
use shaderkiln_build::Error;

/// See `shaderkiln::include_shader!`, which puts its crate's path before the arguments.
#[proc_macro]
pub fn include_shader(input: TokenStream) -> TokenStream {
    let mut trees = Vec::new();
    flatten(input, &mut trees);
    let mut places = Places(Vec::new());
    expand(&trees, &mut places)
        .unwrap_or_else(|error| placed(lex(&error_item(&error)), places.span(error.origin())))
}

fn expand(trees: &[TokenTree], places: &mut Places) -> Result<TokenStream, Error> {
    let Some((runtime, trees)) = trees.split_first() else {
        return Ok(TokenStream::new());
    };
    let declarations = read_arguments(&places.tokens(trees))?;
    let expansion = expand_macro(&declarations)?;

    let mut code = TokenStream::new();
    for (index, declaration) in declarations.iter().enumerate() {
        let part = &expansion.parts[index];
        // `$crate` would not survive as text.
        let mut extra = lex("use");
        extra.extend([TokenStream::from(runtime.clone())]);
        extra.extend([lex("::__private::runtime as __shaderkiln;")]);
        if !part.warnings.is_empty() {
            let span = places.span(declaration.sources.origin);
            extra.extend([placed(lex(&part.warnings), span)]);
        }
        let body = settled(lex(&part.body), runtime.span());
        let Some(header) = &declaration.module else {
            return Ok(braced(extra, body));
        };
        for tree in &trees[header.tokens.clone()] {
            code.extend([TokenStream::from(tree.clone())]);
        }
        code.extend([braced(body, extra)]);
    }
    if !expansion.tracking.is_empty() {
        code.extend([lex(&expansion.tracking)]);
    }
    Ok(code)
}

/// An [`Origin`] is an index into these.
struct Places(Vec<Span>);

impl Places {
    fn span(&self, origin: Origin) -> Span {
        origin.map_or_else(Span::call_site, |index| self.0[index])
    }

    fn tokens(&mut self, trees: &[TokenTree]) -> Vec<Token> {
        let mut tokens = Vec::new();
        for tree in trees {
            let origin = Some(self.0.len());
            self.0.push(tree.span());
            let kind = match tree {
                TokenTree::Ident(word) => TokenKind::Word(word.to_string()),
                TokenTree::Punct(mark) => TokenKind::Mark(mark.as_char()),
                TokenTree::Literal(literal) => TokenKind::Literal(literal.to_string()),
                TokenTree::Group(group) => {
                    let mut inside = Vec::new();
                    flatten(group.stream(), &mut inside);
                    let open = match group.delimiter() {
                        Delimiter::Bracket => '[',
                        Delimiter::Brace => '{',
                        _ => '(',
                    };
                    TokenKind::Group(open, self.tokens(&inside))
                }
            };
            tokens.push(Token { kind, origin });
        }
        tokens
    }
}

/// Removes the invisible groups in which another macro wraps a `$vis` or a `$literal`.
fn flatten(input: TokenStream, trees: &mut Vec<TokenTree>) {
    for tree in input {
        match &tree {
            TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
                flatten(group.stream(), trees);
            }
            _ => trees.push(tree),
        }
    }
}

/// rustc reads text many times faster than an unoptimised macro makes tokens.
fn lex(text: &str) -> TokenStream {
    text.parse().expect("the generated text is Rust")
}

fn braced(mut first: TokenStream, second: TokenStream) -> TokenStream {
    first.extend([second]);
    TokenTree::Group(Group::new(Delimiter::Brace, first)).into()
}

/// `items` as if they stood at `span`, which is in `shaderkiln::include_shader!`.
///
/// The debug information of a static that a procedural macro makes points at the macro's use. rustc
/// then makes its machine code again whenever the module around that use changes in length.
fn settled(items: TokenStream, span: Span) -> TokenStream {
    let mut trees: Vec<TokenTree> = items.into_iter().collect();
    for tree in &mut trees {
        tree.set_span(span);
    }
    trees.into_iter().collect()
}

/// `code` as if the user had written it at `span`, so that rustc's messages point there.
fn placed(code: TokenStream, span: Span) -> TokenStream {
    let mut moved = TokenStream::new();
    for mut tree in code {
        if let TokenTree::Group(group) = &mut tree {
            *group = Group::new(group.delimiter(), placed(group.stream(), span));
        }
        tree.set_span(span);
        moved.extend([TokenStream::from(tree)]);
    }
    moved
}
