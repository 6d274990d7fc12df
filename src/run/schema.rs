//! How a parameter is declared, and the room in which its draws are kept.

/// How a parameter follows when identification maps x to (x − centre) · matrix.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Transform {
    /// As x does.
    Point,
    /// As α does, so that α + β·x is unchanged.
    Intercept,
    /// As β does.
    Slope,
    /// As the difference of two points does.
    Displacement,
    /// As a distance between points does.
    Scale,
    /// As a regression of x does, the first coefficient being its intercept.
    Coefficients,
    /// Not at all, but its values are arbitrary names.
    Label,
    None,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Dtype {
    Float64,
    Float32,
    Uint8,
}

/// The one declaration of a parameter. Everything downstream of the sampler reads it.
#[derive(Debug, PartialEq)]
pub struct Parameter {
    pub name: &'static str,
    pub axes: &'static [&'static str],
    pub dtype: Dtype,
    pub transform: Transform,
    /// Whether the convergence rule looks at it.
    pub watched: bool,
}

/// A model's parameters, each with the length of its axes.
pub type Schema = Vec<(&'static Parameter, Vec<usize>)>;

/// Room for one parameter's draws, end to end.
pub enum Room<'a> {
    Float64(&'a mut [f64]),
    Float32(&'a mut [f32]),
    Uint8(&'a mut [u8]),
}

impl Room<'_> {
    fn split_off(&mut self, len: usize) -> Self {
        const SHORT: &str = "there is room for every draw";
        match self {
            Self::Float64(room) => Self::Float64(room.split_off_mut(..len).expect(SHORT)),
            Self::Float32(room) => Self::Float32(room.split_off_mut(..len).expect(SHORT)),
            Self::Uint8(room) => Self::Uint8(room.split_off_mut(..len).expect(SHORT)),
        }
    }
}

/// Zeroed room for draws of every parameter, each with the length of one draw.
pub struct Trace<'a>(Vec<(&'static Parameter, usize, Room<'a>)>);

macro_rules! next_draw {
    ($($name:ident $Variant:ident $type:ty),*) => {$(
        /// The room for a parameter's next draw.
        pub fn $name(&mut self, parameter: &Parameter) -> &'a mut [$type] {
            match self.next(parameter) {
                Room::$Variant(room) => room,
                _ => panic!("{} is declared with another type", parameter.name),
            }
        }
    )*};
}

impl<'a> Trace<'a> {
    /// `rooms` are in the order of `schema`.
    pub fn new(schema: &Schema, rooms: impl IntoIterator<Item = Room<'a>>) -> Self {
        let parts = schema.iter().zip(rooms);
        Self(
            parts
                .map(|((parameter, shape), room)| (*parameter, shape.iter().product(), room))
                .collect(),
        )
    }

    /// Splits off the room for the first `draws`.
    pub fn split_off(&mut self, draws: usize) -> Self {
        let parts = self.0.iter_mut();
        Self(
            parts
                .map(|(parameter, len, room)| (*parameter, *len, room.split_off(*len * draws)))
                .collect(),
        )
    }

    pub fn has(&self, parameter: &Parameter) -> bool {
        self.0.iter().any(|part| part.0.name == parameter.name)
    }

    fn next(&mut self, parameter: &Parameter) -> Room<'a> {
        let found = self.0.iter_mut().find(|part| part.0.name == parameter.name);
        let (_, len, room) = found.expect("the parameter is in the model's schema");
        room.split_off(*len)
    }

    next_draw!(float64 Float64 f64, float32 Float32 f32, uint8 Uint8 u8);
}
