/// A tool call.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
pub struct Call {
    /// The call's id, if the model wrote one.
    pub id: Option<String>,
    /// The tool's name.
    pub name: String,
    /// The arguments, as a JSON object. If the model wrote JSON it is kept exactly; arguments in
    /// any other syntax are converted to compact JSON.
    pub arguments: String,
}
