//! How pages write sums of money.

/// What is written as a word, and so may have a space before or after it.
const NAMES: [&str; 14] = ["USD", "EUR", "GBP", "CHF", "CAD", "AUD", "INR", "Rs", "kr", "zł", "Kč", "Ft", "руб", "грн"];
const IDEOGRAPHS: [char; 3] = ['元', '円', '원'];

pub(crate) fn is_currency_sign(character: char) -> bool {
    matches!(character, '$' | '¢'..='¥' | '฿' | '₠'..='⃀' | '￥')
}

/// Whether the text has the sign or the usual name of a currency.
pub(crate) fn has_currency(text: &str) -> bool {
    let text = text.trim_ascii();
    text.contains(|it| is_currency_sign(it) || IDEOGRAPHS.contains(&it))
        || text.split(|it: char| !it.is_alphabetic()).any(|word| NAMES.contains(&word))
}
