code: tr
name: Turkish
aliases: [Türkçe, Turkce, tur, tur_Latn, tr_TR]
code_page: cp1254

prompt:
  hint: "İpucu:"
  question: "Soru:"
  options: "Seçenekler:"
  select: Lütfen yukarıdaki seçeneklerden doğru cevabı seçin.
  yes_no: Lütfen evet veya hayır diye cevap verin.
  instruction_openers: [lütfen, cevap, cevaplayın, cevapla, yanıt, yanıtlayın, yanıtla]
  yes: [evet]
  no: [hayır, hayir]
  short:
    hint: "Bağlam:"
    select: Doğrudan verilen seçeneklerden birinin harfiyle cevap verin.
    yes_no: Soruyu tek bir kelime veya ifadeyle cevaplayın.

sample:
  shapes: {circle: bir daire, square: bir kare, triangle: bir üçgen, star: bir yıldız, cross: bir artı işareti, arrow: bir ok}
  colours: {red: kırmızı, blue: mavi, green: yeşil, yellow: sarı}
  which_shape: Resimde hangi şekil var?
  which_colour: Şekil ne renk?
  how_many: Resimde kaç daire var?
  chart_hint: Grafik üç ölçümün sonuçlarını gösteriyor.
  tallest: En uzun çubuk ne renk?
  shortest: En kısa çubuk ne renk?
  arrow_to: Okun ucunda ne var?
  arrow_from: Okun başlangıcında ne var?
  exists: Resimde {} var mı?
  count: Resimde tam olarak {} daire var mı?
  left: Daire karenin solunda mı?
  right: Daire karenin sağında mı?
  colour: Şekil {} renkte mi?
  title: Bu afişte “{}” başlığı mı var?
  name: Bu yüzün altında “{}” adı mı yazıyor?
  day: Resim bir gündüz manzarası mı gösteriyor?
  night: Resim bir gece manzarası mı gösteriyor?
  pyramid: Resimdeki yapı bir piramit mi?
  bridge: Resimdeki yapı bir köprü mü?
  rectangles: Bu tablo dikdörtgenlerden mi oluşuyor?
  circles: Bu tablo dairelerden mi oluşuyor?
  word: Resimde “{}” kelimesi mi yazıyor?
  stop: Bir araba bu trafik ışığında durmalı mı?
  go: Bir araba bu trafik ışığında geçebilir mi?
  result: Resimdeki işlemin sonucu {} eder mi?
  water: Resimdeki Latince kelime “su” anlamına mı geliyor?
  fire: Resimdeki Latince kelime “ateş” anlamına mı geliyor?
  output: Resimdeki Python kodu {} yazdırır mı?

reader:
  yes: [evet]
  no: [hayır, hayir]
